#include <algorithm>

#include "lib/workloads/terms/counter.hpp"

namespace equirun::terms {

Ranking::Ranking(TermRank by, std::uint64_t matching, std::uint64_t baseline_posts, double min_share)
    : rank(by),
      matches(matching),
      smoothing(by == TermRank::rising ? 1 : 0),
      smoothed_baseline_posts(baseline_posts + smoothing) {
  // Starts one too low, since the product may round either way, and steps up until the reported share suffices.
  least_documents =
      std::max<std::uint64_t>(static_cast<std::uint64_t>(min_share * static_cast<double>(matches)), 2) - 1;
  while (least_documents < matches && share(least_documents) < min_share) ++least_documents;
}

bool Ranking::admits(const TermNumbers& term) const {
  return term.documents >= least_documents &&
         (!relative() || term.documents * smoothed_baseline_posts > baseline(term) * matches);
}

std::strong_ordering Ranking::compare(const TermNumbers& a, const TermNumbers& b) const {
  if (!relative()) return rank == TermRank::count ? b.count <=> a.count : b.documents <=> a.documents;
  // With d documents of M, and a baseline of n of N, the score is d (d N - n M) / (n M^2).
  const auto crossed = [&](const TermNumbers& term, const TermNumbers& other) {
    return __uint128_t{term.documents * smoothed_baseline_posts - baseline(term) * matches} * term.documents *
           baseline(other);
  };
  return crossed(b, a) <=> crossed(a, b);
}

double Ranking::share(std::uint64_t documents) const {
  return static_cast<double>(documents) / static_cast<double>(matches);
}

double Ranking::score(const TermNumbers& term) const {
  if (!relative()) return static_cast<double>(rank == TermRank::count ? term.count : term.documents);
  const double f = share(term.documents);
  const double b = static_cast<double>(baseline(term)) / static_cast<double>(smoothed_baseline_posts);
  return (f - b) * f / b;
}

}  // namespace equirun::terms
