#pragma once

#include <cstddef>
#include <functional>

#include "lib/base/arithmetic.hpp"

namespace equirun {

/// `requested`, or for 0 the number of cores this process may use.
unsigned thread_count(unsigned requested);

/// Calls `task(index, worker)` for each index below `count`, with `worker` below thread_count(threads).
/// If tasks throw, the lowest index's exception is rethrown, so errors do not depend on timing.
void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t index, unsigned worker)>& task);

/// Calls `task(index)` for each index below `count`, in chunks, for tasks too small to hand out one by one.
template <class Task>
void parallel_for_each(std::size_t count, unsigned threads, const Task& task) {
  constexpr std::size_t chunk = 1024;
  parallel_for(divide_up(count, chunk), threads, [&](std::size_t index, unsigned /*worker*/) {
    for (std::size_t i = index * chunk; i < count && i < (index + 1) * chunk; ++i) task(i);
  });
}

}  // namespace equirun
