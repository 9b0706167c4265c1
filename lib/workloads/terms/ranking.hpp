#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <equirun/hot_terms.hpp>

namespace equirun::terms {

struct TermNumbers {
  std::uint64_t documents = 0;
  std::uint64_t count = 0;
  std::uint64_t baseline_documents = 0;

  bool operator==(const TermNumbers&) const = default;
};

/// Orders the terms of one query. It compares whole numbers, so no rounding can change a rank.
class Ranking {
 public:
  /// `baseline_posts` is the number of all posts, or for TermRank::rising, of the previous period's matches.
  Ranking(TermRank by, std::uint64_t matching, std::uint64_t baseline_posts, double min_share);

  /// Whether scores weigh a term's share, f, against its share of a baseline, b, as (f - b) f / b.
  [[nodiscard]] bool relative() const { return rank == TermRank::significance || rank == TermRank::rising; }
  /// A relative score must be positive.
  [[nodiscard]] bool admits(const TermNumbers& term) const;
  /// Sorts admitted terms by their `numbers`, best first, and equals by `name`.
  template <class Term, class Name>
  void sort(std::vector<Term>& terms, Name Term::*name) const {
    std::ranges::sort(terms, [&](const Term& a, const Term& b) {
      const std::strong_ordering order = compare(a.numbers, b.numbers);
      return std::is_eq(order) ? a.*name < b.*name : std::is_lt(order);
    });
  }
  [[nodiscard]] double share(std::uint64_t documents) const;
  [[nodiscard]] double score(const TermNumbers& term) const;

  TermRank rank;
  std::uint64_t matches;
  /// A term that is new would divide by 0, so the previous period gets one more post, which holds every term.
  std::uint64_t smoothing;
  std::uint64_t smoothed_baseline_posts;
  std::uint64_t least_documents = 1;

 private:
  [[nodiscard]] std::strong_ordering compare(const TermNumbers& a, const TermNumbers& b) const;
  [[nodiscard]] std::uint64_t baseline(const TermNumbers& term) const {
    return term.baseline_documents + smoothing;
  }
};

}  // namespace equirun::terms
