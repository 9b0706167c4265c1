#pragma once

#include <cstddef>
#include <functional>

namespace equirun {

/// `requested`, or for 0 the number of cores this process may use.
unsigned thread_count(unsigned requested);

/// Calls `task(index, worker)` for each index below `count`, with `worker` below thread_count(threads).
/// If tasks throw, the lowest index's exception is rethrown, so errors do not depend on timing.
void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t index, unsigned worker)>& task);

}  // namespace equirun
