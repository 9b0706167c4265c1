#pragma once

#include <cstdint>
#include <equirun/matrix.hpp>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

enum class Task { classify, regress };

/// Rows of standardised numbers, with what is to be predicted of each.
struct Examples {
  static constexpr std::uint32_t no_class = UINT32_MAX;
  /// In standard deviations. Larger magnitudes are clamped to this.
  static constexpr float max_magnitude = 1 << 20;

  Matrix features;
  /// To classify: a number from 0 for each row, or `no_class` where it is unknown. Otherwise empty.
  std::vector<std::uint32_t> classes;
  /// To regress: a row of standardised targets for each row, NaN where one is unknown. Otherwise empty.
  Matrix targets;

  [[nodiscard]] std::size_t size() const { return features.rows(); }
};

}  // namespace equirun
#pragma GCC visibility pop
