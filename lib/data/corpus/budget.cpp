#include "lib/data/corpus/budget.hpp"

#include <algorithm>

#include "lib/base/host_memory.hpp"
#include "lib/base/parallel.hpp"

namespace equirun::corpus {
namespace {

/// A thread's chunk, its parsed form and its own lexicon take a few MiB, and all threads get a quarter.
constexpr std::uint64_t memory_bytes_per_thread = std::uint64_t{16} << 20;

}  // namespace

Budget::Budget(const ReadOptions& options, const HostContext& context)
    : memory_bytes(context.host_memory != 0 ? context.host_memory : installed_memory_bytes()),
      most_pairs(std::min(memory_bytes / 4, options.pair_memory.value_or(UINT64_MAX)) / sizeof(Pair)),
      threads(static_cast<unsigned>(std::clamp<std::uint64_t>(memory_bytes / memory_bytes_per_thread, 1,
                                                              thread_count(context.threads)))),
      scratch(context.scratch) {
  if (!scratch.empty()) HostArray<Pair>().move_to_disk(scratch);
}

}  // namespace equirun::corpus
