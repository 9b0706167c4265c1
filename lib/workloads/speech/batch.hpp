#pragma once

#include <algorithm>
#include <cstdint>
#include <equirun/matrix.hpp>
#include <vector>

namespace equirun::speech {

/// The frames from `first` up to `end`, which is greater, all in one recording of a batch.
struct Span {
  static constexpr std::uint32_t background = UINT32_MAX;

  std::uint32_t first = 0;
  std::uint32_t end = 0;
  std::uint32_t word = background;
};

/// Recordings laid end to end, a frame to a row, with spans in them.
struct Batch {
  Matrix frames;                         ///< Band energies, or a network's inputs.
  std::vector<std::uint32_t> starts{0};  ///< Recording r has the frames from starts[r] up to starts[r + 1].
  std::vector<Span> spans;               ///< In any order.

  [[nodiscard]] std::size_t recording_of(std::uint32_t frame) const {
    return std::ranges::upper_bound(starts, frame) - starts.begin() - 1;
  }
};

}  // namespace equirun::speech
