#include "lib/corpus/budget.hpp"

#include <algorithm>

#include "lib/support/host_memory.hpp"
#include "lib/support/parallel.hpp"

namespace equirun::corpus {
namespace {

/// A thread's chunk, its parsed form and its own lexicon take a few MiB, and all threads get a quarter.
constexpr std::uint64_t memory_bytes_per_thread = std::uint64_t{16} << 20;

}  // namespace

Budget::Budget(const ReadOptions& options)
    : memory_bytes(options.host_memory_limit != 0 ? options.host_memory_limit : installed_memory_bytes()),
      most_pairs(std::min(memory_bytes / 4, options.pair_memory.value_or(UINT64_MAX)) / sizeof(Pair)),
      threads(static_cast<unsigned>(std::clamp<std::uint64_t>(memory_bytes / memory_bytes_per_thread, 1,
                                                              thread_count(options.threads)))),
      scratch(options.scratch) {
  if (!scratch.empty()) HostArray<Pair>().move_to_disk(scratch);
}

}  // namespace equirun::corpus
