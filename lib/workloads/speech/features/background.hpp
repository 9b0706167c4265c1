// Spans that hold no word: near misses of words, and pieces of whatever else there is.
#pragma once

#include "lib/workloads/speech/batch.hpp"
#include "lib/workloads/speech/features/draws.hpp"

namespace equirun::speech {

/// A span is too like a word to be background if their intersection is at least this share of their union, and
/// neither end is more than so many frames off.
inline constexpr double word_overlap = 0.55;
inline constexpr double word_leeway = 12;

/// Where background spans are drawn.
struct Landmarks {
  std::vector<Span> sounds;          ///< Words and decoys with something around them.
  std::vector<std::uint32_t> lulls;  ///< Frames away from any label.
};

/// Up to `count` spans, each within one of the recordings of `staged`, whose spans are its words.
std::vector<Span> draw_background(const Batch& staged, const Landmarks& landmarks, std::size_t count,
                                  Draws& draws);

}  // namespace equirun::speech
