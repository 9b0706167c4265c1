#include "lib/speech/suppression.hpp"

#include <map>

namespace equirun::speech {

namespace {

/// Neighbouring words may share a quarter of the shorter one, since their ends are found only roughly.
bool clash(const Hit& a, const Hit& b) {
  const u64 first = std::max(a.first, b.first);
  const u64 end = std::min(a.end, b.end);
  return end > first && 4 * (end - first) > std::min(a.end - a.first, b.end - b.first);
}

}  // namespace

void Suppression::add(const Hit& hit) {
  constexpr std::size_t longest_chain = 1 << 20;
  if (hit.first >= open_end_ || open_.size() == longest_chain) settle();
  open_.push_back(hit);
  open_end_ = std::max(open_end_, hit.end);
}

void Suppression::settle() {
  std::ranges::stable_sort(open_, std::greater{}, &Hit::logit);
  // None of these holds another, so a hit that clashes with any clashes with one of its two neighbours.
  std::map<u64, Hit> best;
  for (const Hit& hit : open_) {
    const auto after = best.lower_bound(hit.first);
    if (after != best.end() && clash(hit, after->second)) continue;
    if (after != best.begin() && clash(hit, std::prev(after)->second)) continue;
    best.emplace_hint(after, hit.first, hit);
  }
  for (const auto& [first, hit] : best) kept_.push_back(hit);
  open_.clear();
}

std::vector<Hit> Suppression::finish() {
  settle();
  return std::move(kept_);
}

}  // namespace equirun::speech
