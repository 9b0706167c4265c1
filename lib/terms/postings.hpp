#pragma once

#include <cstdint>
#include <span>

#include "lib/store/arrays.hpp"

namespace equirun::terms {

/// Which posts hold each word, silent or not. Posts are cut into segments, each of which starts at a multiple
/// of 64 and has at most 65,536. A segment lists its distinct (word << 16 | post) in order, as gaps.
struct Postings {
  store::Numbers segment_starts;  ///< In posts; one more than there are segments.

  [[nodiscard]] std::size_t segments() const { return segment_starts.size() - 1; }

  /// Sets the bit of each post of `segment` that holds any of `words`, which ascend. Bit 0 is its first post.
  void mark(std::size_t segment, std::span<const std::uint32_t> words, std::span<std::uint64_t> bits) const;
};

}  // namespace equirun::terms
