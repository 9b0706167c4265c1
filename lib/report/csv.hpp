#pragma once

#include <equirun/matrix.hpp>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace equirun::report {

/// `text` as a cell: quoted if need be, and behind an apostrophe if a spreadsheet would run it as a formula.
std::string csv_cell(std::string_view text);

/// A table of numbers that need not be stored whole.
struct NumberRows {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::function<std::span<const float>(std::size_t row, std::vector<float>& room)> row;
  std::function<void(std::size_t first, std::size_t count)> release;
};

NumberRows rows_of(const Matrix& numbers);

/// Writes `header`, then for each row `labels(row)` and its numbers, which read back exactly.
/// Both are asked for from several threads. With `as_shares`, each row is scaled to sum to 1.
void write_csv(const std::string& path, const std::vector<std::string>& header,
               const std::function<std::vector<std::string>(std::size_t row)>& labels,
               const NumberRows& numbers, unsigned threads, bool as_shares = false);

}  // namespace equirun::report
