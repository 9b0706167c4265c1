// What the ARTMAP commands report, for people and as JSON.
#pragma once

#include "tools/equirun/artmap/history.hpp"
#include "tools/equirun/artmap/predictions.hpp"
#include "tools/equirun/cli/workload_command.hpp"

namespace equirun::cli {

class ArtmapOutcome : public Result {
 public:
  /// The model's after learning, and otherwise that of the predictions.
  [[nodiscard]] std::string digest() const override;
  [[nodiscard]] std::optional<Shape> shape() const override { return run_shape; }
  void add_to(Json& object) const override;
  void print() const override;
  void write_files() const override;
  [[nodiscard]] std::optional<std::string> first_difference(const Result& other) const override;
  [[nodiscard]] double deviation_from(const Result& other) const override;

  /// Those that have rows; the last says most.
  [[nodiscard]] std::vector<const Scored*> scores() const;

  std::string table_path;
  std::string table_description;
  std::optional<Shape> run_shape;
  StoredArtmap stored;
  TableSchema labels;  ///< The model's schema, with any further classes that the test rows have.
  bool searched = false;
  bool updated = false;
  std::optional<History> history;  ///< If it learnt.
  std::uint64_t new_rows = 0;
  Scored tested;
  std::optional<PredictionSink> predictions;

  std::string model_path;
  std::string report_path;
};

/// What the page of --report shows.
Json page_data(const ArtmapOutcome& outcome);

}  // namespace equirun::cli
