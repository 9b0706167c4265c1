#pragma once

#include <vector>

namespace equirun::bench {

/// Of one value or more.
double median(std::vector<double> values);

/// A standard deviation that outliers do not sway, 1.48 times the median distance from the median, over the median.
double spread(const std::vector<double>& values);

}  // namespace equirun::bench
