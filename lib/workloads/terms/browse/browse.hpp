// The posts behind hot terms, and their times. These functions need no device, and are thread-safe.
#pragma once

#include <cstdint>
#include <equirun/post_query.hpp>
#include <string_view>
#include <vector>

#include "lib/workloads/terms/query.hpp"

namespace equirun {

/// Bytes of a text, from `start` to below `end`.
struct TextRange {
  std::size_t start = 0;
  std::size_t end = 0;

  bool operator==(const TextRange&) const = default;
};

namespace terms {
/// The ranges of `text` to highlight for the phrases, in order. Adjacent ranges are merged.
std::vector<TextRange> find_marks(std::string_view text, std::span<const Phrase> phrases);
}  // namespace terms

struct MarkedPost {
  std::uint64_t post = 0;  ///< For TermIndex::post.
  /// Where the query's words stand in the first `max_marked_bytes` of the text. They are in order, and do not touch.
  std::vector<TextRange> marks;
};

inline constexpr std::size_t max_marked_bytes = 256 << 10;

struct PostPage {
  std::uint64_t matches = 0;      ///< On all pages.
  std::vector<MarkedPost> posts;  ///< In the index's order.
};

struct PageOptions {
  PostFilter filter;
  std::uint64_t offset = 0;  ///< Matches to skip.
  std::size_t limit = 20;
  unsigned threads = 0;  ///< 0 uses every core.
};

/// An empty query matches every post. Throws QueryError or InputError.
PostPage find_posts(const TermIndex& index, std::string_view query, const PageOptions& options = {});

struct Timeline {
  std::string_view unit;  ///< second, minute, hour, day, week, month or year.
  /// The start of each bucket, and the end of the last. Both lists are empty if the range has no time.
  std::vector<std::int64_t> edges;
  std::vector<std::uint64_t> counts;
};

struct TimelineOptions {
  PostFilter filter;
  /// The unit is the shortest that needs at most this many buckets, or else the year.
  std::size_t max_buckets = 240;
  unsigned threads = 0;
};

/// Counts the matches in each calendar unit of the index's zone, over the part of the filter's range that the
/// index spans. The buckets do not depend on the query. Throws QueryError, or InputError, as for an index
/// without times.
Timeline post_timeline(const TermIndex& index, std::string_view query, const TimelineOptions& options = {});

}  // namespace equirun
