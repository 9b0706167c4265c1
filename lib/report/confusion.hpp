#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/report/writer.hpp"

namespace equirun::report {

/// A sparse confusion matrix.
struct Confusion {
  struct Cell {
    std::size_t truth = 0;  ///< Like `predicted`, an index into `labels`.
    std::size_t predicted = 0;
    std::uint64_t count = 0;
  };

  std::vector<std::string> labels;
  std::vector<Cell> cells;  ///< Those that are not zero.

  /// The dense form: a row for each true label, and a column for each predicted one.
  [[nodiscard]] std::vector<std::vector<std::uint64_t>> matrix() const;
  /// For the headings: `source` says what was counted, `kind` is a word like "class", and `units` like "rows".
  void print_matrix(Writer& out, std::string_view source, std::string_view kind) const;
  void print_commonest_mistakes(Writer& out, std::string_view source, const std::string& units) const;
};

}  // namespace equirun::report
