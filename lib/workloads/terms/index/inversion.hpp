#pragma once

#include <cstdint>
#include <vector>

#include "lib/base/page_vector.hpp"
#include "lib/data/text/lexicon.hpp"
#include "lib/workloads/terms/index/draft.hpp"

namespace equirun::terms {

/// A lexicon's words in byte order.
struct SortedStrings {
  SortedStrings(const text::Lexicon& lexicon, unsigned threads);

  /// The most memory that sorting takes, the result's included.
  static std::uint64_t peak_bytes(const text::Lexicon& lexicon);
  [[nodiscard]] std::uint64_t memory_bytes() const {
    return bytes.size() + starts.size() * sizeof(starts[0]) + places.size() * sizeof(places[0]);
  }

  PageVector<char> bytes;
  PageVector<std::uint64_t> starts;
  PageVector<std::uint32_t> places;  ///< By the lexicon's ids.
};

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
