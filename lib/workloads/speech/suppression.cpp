#include "lib/workloads/speech/suppression.hpp"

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

void Suppression::add(const Hit& hit) {
  constexpr std::size_t longest_chain = 1 << 20;
  if (hit.first >= open_end_ || open_.size() == longest_chain) settle();
  open_.push_back(hit);
  open_end_ = std::max(open_end_, hit.end);
}

void Suppression::settle() {
  std::vector<Hit> by_logit = open_;
  std::ranges::stable_sort(by_logit, std::greater{}, &Hit::logit);
  // None of these holds another, so a hit that clashes with any clashes with one of its two neighbours.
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
