#pragma once

#include <algorithm>
#include <equirun/matrix.hpp>
#include <functional>
#include <vector>

namespace equirun::topics {

/// Adds the rows in order, since the bits of a fit depend on it.
inline std::vector<double> column_totals(const Matrix& table) {
  std::vector<double> totals(table.columns());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    std::transform(totals.begin(), totals.end(), table.row(row).begin(), totals.begin(), std::plus());
    if (row % 4096 == 4095) table.release(row - 4095, 4096);
  }
  return totals;
}

inline std::vector<double> reciprocals(std::vector<double> values) {
  for (double& value : values) value = 1 / value;
  return values;
}

}  // namespace equirun::topics
