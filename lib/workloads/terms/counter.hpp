#pragma once

#include <memory>
#include <vector>

#include "lib/workloads/terms/collection.hpp"
#include "lib/workloads/terms/post_set.hpp"
#include "lib/workloads/terms/ranking.hpp"

namespace equirun::terms {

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
  std::vector<std::uint64_t> examples;  ///< The count method leaves these to the postings.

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
  /// Element (a * words.size() + b) is how often words[a] stands right before words[b], both counted and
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
  // Only these posts can be asked about, if they are resident. The first is a multiple of 64.
  std::size_t first_post = 0;
  std::size_t end_post = SIZE_MAX;
};

std::unique_ptr<Counter> device_counter(Device& device, const Collection& collection, StopWords stop_words,
                                        const CounterOptions& options = {});

}  // namespace equirun::terms
