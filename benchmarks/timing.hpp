#pragma once

#include <algorithm>
#include <vector>

#include "lib/base/stopwatch.hpp"

namespace equirun::benchmarks {

/// The median of `repeats` timings of `work`, in milliseconds, after one that warms up. `prepare` is not timed.
template <class Prepare, class Work>
double median_ms(unsigned repeats, const Prepare& prepare, const Work& work) {
  std::vector<double> times;
  for (unsigned run = 0; run <= repeats; ++run) {
    prepare();
    const Stopwatch stopwatch;
    work();
    if (run > 0) times.push_back(1e3 * stopwatch.seconds());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace equirun::benchmarks
