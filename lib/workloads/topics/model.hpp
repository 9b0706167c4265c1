#pragma once

#include <algorithm>
#include <equirun/topic_model.hpp>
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

/// The expected tokens in a weight of `word_topic`.
inline float without_prior(const TopicModel& model, float weight) {
  return std::max(weight - static_cast<float>(model.beta), 0.0F);
}

}  // namespace equirun::topics
