#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace equirun {

/// A NaN is infinitely far off.
inline double worst_difference(std::span<const float> found, std::span<const float> expected) {
  double worst = 0;
  for (std::size_t index = 0; index < found.size(); ++index) {
    const double difference = std::abs(found[index] - expected[index]);
    worst = std::isnan(difference) ? INFINITY : std::max(worst, difference);
  }
  return worst;
}

}  // namespace equirun
