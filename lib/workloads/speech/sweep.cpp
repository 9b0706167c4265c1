#include "lib/workloads/speech/sweep.hpp"

namespace equirun::speech {

Sweep::Sweep(const SpeechModel& model) : lengths_{std::ranges::min(model.shortest)} {
  // Each length is an eighth more than the last, so one of them lies within 6% of any word's.
  for (const u32 longest = std::ranges::max(model.longest); lengths_.back() < longest;)
    lengths_.push_back(lengths_.back() + std::max(lengths_.back() / 8, step));
  words_.reserve(model.words.size());
  for (std::size_t word = 0; word < model.words.size(); ++word)
    words_.push_back({index_of(model.shortest[word] + 1) - 1, index_of(model.longest[word]) + 1});
}

u32 Sweep::index_of(u64 length) const {
  return static_cast<u32>(std::ranges::lower_bound(lengths_, length) - lengths_.begin());
}

std::vector<Hit> Sweep::best_by_start(std::span<const Span> spans, const Matrix& logits, u32 slack) const {
  std::vector<Hit> best;
  for (std::size_t row = 0; row < spans.size(); ++row) {
    const Span& span = spans[row];
    if (row == 0 || span.first != spans[row - 1].first) best.push_back({span.first, span.end});
    const u32 length = index_of(span.end - span.first);
    const std::span<const float> each = logits.row(row);
    for (u32 word = 0; word < each.size(); ++word) {
      if (each[word] > best.back().logit && length + slack >= words_[word].first &&
          length < words_[word].end + slack)
        best.back() = {span.first, span.end, each[word], word};
    }
  }
  return best;
}

std::vector<Hit> Sweep::hits(Range starts, u32 frames, float least_logit,
                             const std::function<Matrix(std::vector<Span>)>& logits_of) const {
  constexpr float most_gain = 5;  // In logit, from a closer look.
  const auto count = static_cast<u32>(lengths_.size());
  std::vector<Span> spans;
  // A span is cut off at the recording's end, so that a word which ends there is found too.
  const auto add = [&](u32 first, Range indices, u32 every) {
    for (u32 index = indices.first; index < std::min(indices.end, count); index += every) {
      if (first + lengths_.front() > frames) return;
      spans.push_back({first, std::min(first + lengths_[index], frames)});
      if (spans.back().end == frames) return;
    }
  };

  for (u32 first = starts.first; first < starts.end; first += cell) add(first + step, {0, count}, 2);
  const std::vector<Hit> rough = best_by_start(spans, logits_of(spans), 1);
  spans.clear();
  for (const Hit& hit : rough) {
    if (hit.logit < least_logit - most_gain) continue;
    const u32 index = index_of(hit.size());
    const auto middle = static_cast<u32>(hit.first);
    for (const u32 first : {middle - step, middle, middle + step})
      add(first, {std::max(index, 1U) - 1, index + 2}, 1);
  }
  std::vector<Hit> found = best_by_start(spans, logits_of(spans), 0);
  std::erase_if(found, [&](const Hit& hit) { return std::isinf(hit.logit) || hit.logit < least_logit; });
  return found;
}

}  // namespace equirun::speech
