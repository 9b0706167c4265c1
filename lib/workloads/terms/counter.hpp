#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <equirun/hot_terms.hpp>
#include <memory>
#include <vector>

#include "lib/workloads/terms/collection.hpp"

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
  /// Whether a term may be listed: it reaches the minimum share, and any relative score is positive.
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

/// The words that are never hot.
struct StopWords {
  std::vector<std::uint32_t> listed;  ///< Ascending. Those that are too common are among them.
  std::uint64_t least_posts = 1;      ///< Words in fewer posts are stop words too.
};

struct CountRequest {
  const PostSet& matches;  ///< Not empty.
  Ranking ranking;
  std::size_t wanted = 30;
  TermMethod method = TermMethod::automatic;
  std::size_t examples = 0;
  const PostSet* previous = nullptr;  ///< For TermRank::rising.
  bool pairs_follow = false;          ///< Whether count_pairs will be asked about the words found.
};

struct CountedWord {
  std::uint32_t word = 0;
  TermNumbers numbers;
  std::vector<std::uint64_t> examples;  ///< Empty after the count method; see ExampleFinder.

  bool operator==(const CountedWord&) const = default;
};

struct Counted {
  std::vector<CountedWord> words;  ///< Best first; ties by id.
  TermMethod method = TermMethod::automatic;
  std::size_t pieces = 0;

  [[nodiscard]] std::vector<std::uint32_t> ids(std::size_t most = SIZE_MAX) const {
    std::vector<std::uint32_t> first(std::min(most, words.size()));
    for (std::size_t place = 0; place < first.size(); ++place) first[place] = words[place].word;
    return first;
  }
};

/// Counts the words of a set of posts.
class Counter {
 public:
  Counter() = default;
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;
  virtual ~Counter() = default;

  virtual Counted hottest(const CountRequest& request) = 0;
  /// Element (a * words.size() + b) is how often words[a] comes right before words[b], where both are counted and
  /// neither a name. Takes 1 to `max_paired_words` words.
  virtual std::vector<std::uint32_t> count_pairs(const PostSet& matches,
                                                 std::span<const std::uint32_t> words) = 0;
  [[nodiscard]] virtual bool resident() const = 0;

  static constexpr std::size_t max_paired_words = 512;
};

/// Sorts words by rank, and keeps the first `wanted`.
inline void keep_best(std::vector<CountedWord>& words, const Ranking& ranking, std::size_t wanted) {
  ranking.sort(words, &CountedWord::word);
  words.resize(std::min(words.size(), wanted));
}

/// The collection's arrays must outlive a counter.
std::unique_ptr<Counter> reference_counter(const Collection& collection, StopWords stop_words);

struct CounterOptions {
  bool resident = true;
  std::size_t max_piece = std::size_t{1} << 26;  ///< In tokens and posts together.
  // The range of posts to keep resident; queries must then stay within it. `first_post` is a multiple of 64.
  std::size_t first_post = 0;
  std::size_t end_post = SIZE_MAX;
};

std::unique_ptr<Counter> device_counter(Device& device, const Collection& collection, StopWords stop_words,
                                        const CounterOptions& options = {});

}  // namespace equirun::terms
