// The search for words in a recording: which spans are scored, and which of the hits are kept.
#pragma once

#include <cmath>

#include "lib/workloads/speech/network.hpp"

namespace equirun::speech {

/// A span that may be a word.
struct Hit {
  u64 first = 0;
  u64 end = 0;
  float logit = -INFINITY;
  u32 word = 0;

  [[nodiscard]] u64 size() const { return end - first; }
};

/// A coarse-to-fine search. The frames are cut into cells, and each is first scored from its middle, with every
/// second length. If it scores well, all its starts are tried, with the best length and its two neighbours.
class SpanSearch {
 public:
  static constexpr u32 step = 2;
  static constexpr u32 cell = 3 * step;

  explicit SpanSearch(const SpeechModel& model);

  /// A span from a cell ends no further than this from the cell's start.
  [[nodiscard]] u32 reach() const { return cell + lengths_.back(); }

  /// The best span for each start within `starts`, if it reaches `least_logit`. Ties go to the shorter span, and then
  /// to the earlier word. `logits_of` gives a row for each span.
  [[nodiscard]] std::vector<Hit> hits(Range starts, u32 frames, float least_logit,
                                      const std::function<Matrix(std::vector<Span>)>& logits_of) const;

 private:
  [[nodiscard]] u32 index_of(u64 length) const;
  /// The best hit among the spans with each start. A word may lie `slack` entries of lengths_ outside its own range.
  [[nodiscard]] std::vector<Hit> best_by_start(std::span<const Span> spans, const Matrix& logits,
                                               u32 slack) const;

  std::vector<u32> lengths_;
  std::vector<Range> words_;  // For each word, the indices of the lengths that it can have.
};

/// Non-maximum suppression. Hits are added in order of their start, so that a stream needs little memory.
class Suppression {
 public:
  void add(const Hit& hit);
  /// Those that were kept, in order of their start.
  std::vector<Hit> finish();

 private:
  void settle();

  std::vector<Hit> open_;  // Overlapping hits, which a later one may still overlap.
  u64 open_end_ = 0;
  std::vector<Hit> kept_;
};

}  // namespace equirun::speech
