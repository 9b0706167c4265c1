// Finds posts through the postings. Any threads may call these at once.
#pragma once

#include "lib/workloads/terms/index_data.hpp"
#include "lib/workloads/terms/post_set.hpp"
#include "lib/workloads/terms/query.hpp"

namespace equirun::terms {

/// A phrase in the ids of one index.
class Pattern {
 public:
  Pattern(const IndexData& data, const Phrase& phrase);

  /// For each place, the words that may stand there, ascending.
  [[nodiscard]] const std::vector<std::vector<std::uint32_t>>& choices() const { return choices_; }
  /// How often a post holds it, without overlap.
  [[nodiscard]] std::size_t occurrences(std::span<const std::uint32_t> tokens) const;

 private:
  [[nodiscard]] bool fits(std::size_t place, std::uint32_t token) const;

  std::vector<std::vector<std::uint32_t>> choices_;
  std::vector<bool> overlaps_;
};

/// Those of `posts` that match.
PostSet match(const IndexData& data, const Query& query, PostSet posts, unsigned threads);

/// Finds a word's posts among `count` matches.
class Examples {
 public:
  Examples(const IndexData& data, const PostSet& matches, std::size_t count)
      : data_(data), matches_(matches), count_(count) {}

  /// The first `most`, which is at least 1, that count `word`.
  std::vector<std::uint64_t> first_with(std::uint32_t word, std::size_t most);

 private:
  const IndexData& data_;
  const PostSet& matches_;
  std::size_t count_;
  std::vector<std::uint32_t> listed_;
};

}  // namespace equirun::terms
