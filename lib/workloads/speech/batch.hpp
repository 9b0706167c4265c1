// What every stage works on: frames of some recordings, and spans in them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <equirun/matrix.hpp>
#include <vector>

namespace equirun::speech {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

/// Frames [first, end) of a batch. It is never empty, and lies within one recording.
struct Span {
  static constexpr u32 background = UINT32_MAX;

  u32 first = 0;
  u32 end = 0;
  u32 word = background;
};

/// Concatenated recordings, with one frame in each row.
struct Batch {
  Matrix frames;               ///< Band energies, or a network's inputs.
  std::vector<u32> starts{0};  ///< Recording r has the frames from starts[r] up to starts[r + 1].
  std::vector<Span> spans;     ///< In any order.

  [[nodiscard]] std::size_t recording_of(u32 frame) const {
    return std::ranges::upper_bound(starts, frame) - starts.begin() - 1;
  }
};

}  // namespace equirun::speech
