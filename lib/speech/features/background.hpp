// Spans that hold no word: near misses of words, and pieces of whatever else there is.
#pragma once

#include "lib/speech/batch.hpp"
#include "lib/speech/features/draws.hpp"

namespace equirun::speech {

/// A span is background only if its intersection with each word is less than this share of their union.
inline constexpr double word_overlap = 0.55;

/// Where background spans are drawn.
struct Landmarks {
  std::vector<Span> sounds;          ///< Words and decoys with something around them.
  std::vector<std::uint32_t> lulls;  ///< Frames away from any label.
};

/// Up to `count` spans, each within one of the recordings of `staged`, whose spans are its words.
std::vector<Span> draw_background(const Batch& staged, const Landmarks& landmarks, std::size_t count,
                                  Draws& draws);

}  // namespace equirun::speech
