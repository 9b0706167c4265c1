#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>
#include "lib/report/writer.hpp"

namespace equirun::report {

/// Which labels were taken for which.
struct Confusion {
  struct Cell {
    std::size_t truth = 0;  ///< It and the next are indices of `labels`.
    std::size_t predicted = 0;
    std::uint64_t count = 0;
  };

  std::vector<std::string> labels;
  std::vector<Cell> cells;  ///< Those that are not zero.

  /// Rows true and columns predicted.
  [[nodiscard]] std::vector<std::vector<std::uint64_t>> matrix() const;
  /// Both name the `source` of the counts. A `kind` is such as "class", and `units` such as "rows".
  void print_matrix(Writer& out, std::string_view source, std::string_view kind) const;
  void print_commonest_mistakes(Writer& out, std::string_view source, const std::string& units) const;
};

}  // namespace equirun::report
