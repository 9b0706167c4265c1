// Finds the posts that match a query or pass a filter. These functions are thread-safe.
#pragma once

#include <equirun/post_query.hpp>

#include "lib/workloads/terms/collection.hpp"
#include "lib/workloads/terms/index_data.hpp"
#include "lib/workloads/terms/query.hpp"

namespace equirun::terms {

/// A phrase whose words are resolved to the ids of one index.
class Pattern {
 public:
  Pattern(const IndexData& data, const Phrase& phrase);

  /// For each place, the words that may stand there, ascending.
  [[nodiscard]] const std::vector<std::vector<std::uint32_t>>& choices() const { return choices_; }
  /// Counts its non-overlapping occurrences in a post.
  [[nodiscard]] std::size_t occurrences(std::span<const std::uint32_t> tokens) const;

 private:
  [[nodiscard]] bool fits(std::size_t place, std::uint32_t token) const;

  std::vector<std::vector<std::uint32_t>> choices_;
  std::vector<bool> overlaps_;
};

/// Those of `posts` that match.
PostSet match(const IndexData& data, const Query& query, PostSet posts, unsigned threads);

/// Finds example posts for a word, among the `count` posts of `matches`.
class ExampleFinder {
 public:
  ExampleFinder(const IndexData& data, const PostSet& matches, std::size_t count)
      : data_(data), matches_(matches), count_(count) {}

  /// The first `most` posts in which `word` is counted. `most` is at least 1.
  std::vector<std::uint64_t> first_with(std::uint32_t word, std::size_t most);

 private:
  const IndexData& data_;
  const PostSet& matches_;
  std::size_t count_;
  std::vector<std::uint32_t> listed_;
};

/// Throws InputError, saying that `what` needs them, unless the index has times.
void require_times(const IndexData& data, std::string_view what);

/// Those of `posts` that pass. Throws InputError if the index lacks what the filter asks about, and appends a
/// line to `warnings` for each value that no post has.
PostSet apply_filter(const IndexData& data, const PostFilter& filter, PostSet posts, unsigned threads,
                     std::vector<std::string>& warnings);

/// What match() returns, found by reading every post and not from the postings.
PostSet reference_match(const IndexData& data, const Query& query, const PostSet& posts);

}  // namespace equirun::terms
