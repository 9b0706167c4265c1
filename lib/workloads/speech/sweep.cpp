#include "lib/workloads/speech/sweep.hpp"

#include <map>

#include "lib/base/host_math.hpp"

namespace equirun::speech {

namespace {

u64 overlap(const Hit& a, const Hit& b) {
  const u64 first = std::max(a.first, b.first);
  return std::max(std::min(a.end, b.end), first) - first;
}

/// Neighbouring words may share a quarter of the shorter one, since their ends are found only roughly.
bool clash(const Hit& a, const Hit& b) {
  return 4 * overlap(a, b) > std::min(a.size(), b.size());
}

/// Moves a hit's ends to the mean of those that mostly agree with it, weighted by their odds.
Hit centred(Hit best, std::span<const Hit> by_start) {
  double total = 0;
  double first = 0;
  double end = 0;
  for (auto hit = std::ranges::lower_bound(by_start, best.first - std::min(best.first, best.size()), {},
                                           &Hit::first);
       hit != by_start.end() && hit->first < best.end; ++hit) {
    if (hit->word != best.word || 3 * overlap(*hit, best) <= hit->size() + best.size()) continue;
    const double weight = host::exact_exp(std::min(hit->logit - best.logit, 0.0F));
    total += weight;
    first += weight * static_cast<double>(hit->first);
    end += weight * static_cast<double>(hit->end);
  }
  best.first = static_cast<u64>(std::round(first / total));
  best.end = static_cast<u64>(std::round(end / total));
  return best;
}

}  // namespace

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
  constexpr float most_gain = 5;  // The most that the fine pass is expected to add to a logit.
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

void Suppression::add(const Hit& hit) {
  constexpr std::size_t longest_chain = 1 << 20;
  if (hit.first >= open_end_ || open_.size() == longest_chain) settle();
  open_.push_back(hit);
  open_end_ = std::max(open_end_, hit.end);
}

void Suppression::settle() {
  std::vector<Hit> by_logit = open_;
  std::ranges::stable_sort(by_logit, std::greater{}, &Hit::logit);
  // No kept hit contains another, so a hit that clashes with any clashes with one of its two neighbours.
  std::map<u64, Hit> best;
  for (const Hit& hit : by_logit) {
    const auto after = best.lower_bound(hit.first);
    if (after != best.end() && clash(hit, after->second)) continue;
    if (after != best.begin() && clash(hit, std::prev(after)->second)) continue;
    best.emplace_hint(after, hit.first, hit);
  }
  for (const auto& [first, hit] : best) kept_.push_back(centred(hit, open_));
  open_.clear();
}

std::vector<Hit> Suppression::finish() {
  settle();
  std::ranges::stable_sort(kept_, {}, &Hit::first);
  return std::move(kept_);
}

}  // namespace equirun::speech
