#include "lib/study/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace equirun::bench {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

double spread(const std::vector<double>& values) {
  const double middle = median(values);
  std::vector<double> distances = values;
  for (double& value : distances) value = std::abs(value - middle);
  return 1.4826 * median(distances) / middle;
}

}  // namespace equirun::bench
