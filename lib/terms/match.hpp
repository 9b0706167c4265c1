// Finds posts through the postings. Any threads may call these at once.
#pragma once

#include <functional>

#include "lib/terms/index_data.hpp"
#include "lib/terms/post_set.hpp"
#include "lib/terms/query.hpp"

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

/// The first `most` of `posts` that count `word`.
std::vector<std::uint64_t> first_posts_with(const IndexData& data, std::uint32_t word, const PostSet& posts,
                                            std::size_t most);

}  // namespace equirun::terms
