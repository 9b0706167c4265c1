#pragma once

#include "tools/equirun/artmap/outcome.hpp"
#include "tools/equirun/artmap/table_workload.hpp"

namespace equirun::cli {

/// What `artmap fit` and `artmap update` share.
class LearnCommand : public TableWorkload {
 protected:
  void add_learning_flags(const Flags& flags);
  void validate() const override;
  [[nodiscard]] std::vector<std::string> input_paths() const override;
  [[nodiscard]] std::vector<std::string> output_paths() const override;
  /// Reads the test rows and the costs too, so that a fault in them costs no training.
  void take_tables(TableReader reader, const ArtmapOptions& options);
  /// What learning starts from, but for the options that are searched.
  [[nodiscard]] virtual ArtmapModel start() const = 0;
  std::unique_ptr<Result> compute(Team* on) override;

  std::string output_path;
  bool updates = false;
  bool shuffle = false;
  std::optional<std::uint32_t> folds;
  std::optional<ArtmapSearch> search;

 private:
  [[nodiscard]] bool tests() const { return folds || !test_path_.empty(); }
  void with_bar(ArtmapEngine& engine, const std::string& unit, const std::function<void()>& work) const;
  void learn(ArtmapEngine& engine, ArtmapModel model, ArtmapOutcome& outcome);
  void test(ArtmapEngine& engine, const ArtmapOptions& given, ArtmapOutcome& outcome) const;
  /// With their classes numbered as in `labels`, which gains those that it lacks.
  [[nodiscard]] Examples test_rows(TableSchema& labels) const;

  std::string test_path_;
  std::string costs_path_;
  std::string predictions_path_;
  std::string report_path_;
  std::uint64_t save_every_ = 0;
  Examples test_rows_;
  std::vector<std::string> test_classes_;
  Matrix costs_;
};

}  // namespace equirun::cli
