#pragma once

#include <equirun/artmap.hpp>
#include <memory>

#include "lib/base/digest.hpp"
#include "lib/data/store/output_file.hpp"

namespace equirun::cli {

/// Takes predictions as they come, for their digest and, if there is a path, for a CSV file.
class PredictionSink {
 public:
  static constexpr const char* standard_output = "-";

  PredictionSink(const std::string& path, const TableSchema& schema);

  [[nodiscard]] bool wants_probabilities() const { return to_standard_output_ || file_; }
  void add(const ArtmapPredictions& predictions);
  /// Until then, an older file stays.
  void commit() const;

  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  /// It does not depend on how the rows were cut into batches.
  [[nodiscard]] std::string digest() const { return digest_.text(); }

  /// The mean confidence, or the mean size of the first target: something to compare where no truth is known.
  [[nodiscard]] double mean_strength() const {
    return rows_ == 0 ? 0 : strengths_ / static_cast<double>(rows_);
  }

 private:
  void write(std::string_view text);

  bool to_standard_output_;
  std::unique_ptr<store::OutputFile> file_;
  std::vector<std::string> class_cells_;
  std::vector<std::uint32_t> class_order_;
  std::vector<Scaling> targets_;
  std::uint64_t rows_ = 0;
  double strengths_ = 0;
  Digest digest_;
};

}  // namespace equirun::cli
