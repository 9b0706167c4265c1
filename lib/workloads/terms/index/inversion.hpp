#pragma once

#include <cstdint>
#include <vector>

#include "lib/workloads/terms/index/draft.hpp"
#include "lib/workloads/terms/index/sorted_strings.hpp"

namespace equirun::terms {

/// The arrays of Postings, and each word's totals, made from a draft's tokens a segment at a time.
struct Inversion {
  /// `other_bytes` is the memory in use elsewhere. Throws InputError at a limit.
  Inversion(const Draft& draft, const SortedStrings& words, MemoryBudget& budget, std::uint64_t other_bytes);

  std::vector<std::uint64_t> segment_blocks{0};
  store::Spill<std::uint64_t> first_keys;
  store::SpilledRows<std::uint64_t> blocks;
  PageVector<std::uint32_t> word_posts;
  std::uint64_t terms = 0;
};

}  // namespace equirun::terms
