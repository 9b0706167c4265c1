#include "lib/workloads/terms/browse/browse.hpp"

#include <algorithm>
#include <array>

#include "lib/base/parallel.hpp"
#include "lib/base/utf8.hpp"
#include "lib/workloads/terms/match.hpp"

namespace equirun {

using namespace terms;

namespace {

struct Matches {
  Query query;
  PostSet posts;
};

Matches find_matches(const IndexData& data, std::string_view text, const PostFilter& filter,
                     unsigned threads) {
  std::vector<std::string> warnings;  // TermSearch::hot reports the same ones.
  Query query = parse_query(text, warnings);
  PostSet posts = match(data, query, PostSet::all(data.collection.posts()), threads);
  return {std::move(query), apply_filter(data, filter, std::move(posts), threads, warnings)};
}

/// Empty buckets that cover `first` to `last`, inclusive.
Timeline choose_buckets(const io::TimeZone& zone, std::int64_t first, std::int64_t last, std::size_t most) {
  constexpr std::array<std::string_view, 7> names{"second", "minute", "hour", "day", "week", "month", "year"};
  auto unit = io::TimeUnit::second;
  while (unit != io::TimeUnit::year && zone.start_of(unit, first, narrow<std::int64_t>(most)) <= last)
    unit = static_cast<io::TimeUnit>(static_cast<int>(unit) + 1);
  Timeline timeline{names.at(static_cast<std::size_t>(unit))};
  for (std::int64_t step = 0; step == 0 || timeline.edges.back() <= last; ++step)
    timeline.edges.push_back(zone.start_of(unit, first, step));
  timeline.counts.resize(timeline.edges.size() - 1);
  return timeline;
}

/// Finds a time's bucket without a search. Buckets differ in length, so a table of short, equal cells gives
/// the bucket at each cell's start. The right bucket is that one or soon after it.
class BucketFinder {
 public:
  explicit BucketFinder(std::span<const std::int64_t> edges) : edges_(edges) {
    constexpr std::int64_t most_cells = 1 << 13;
    while ((edges.back() - edges.front()) >> shift_ >= most_cells) ++shift_;
    for (std::int64_t time = edges.front(); time < edges.back(); time += std::int64_t{1} << shift_)
      cells_.push_back(narrow<std::uint32_t>(std::ranges::upper_bound(edges, time) - edges.begin() - 1));
  }

  std::size_t operator()(std::int64_t time) const {
    std::size_t bucket = cells_[(time - edges_.front()) >> shift_];
    while (time >= edges_[bucket + 1]) ++bucket;
    return bucket;
  }

 private:
  std::span<const std::int64_t> edges_;
  unsigned shift_ = 0;
  std::vector<std::uint32_t> cells_;
};

}  // namespace

PostPage find_posts(const TermIndex& index, std::string_view query, const PageOptions& options) {
  const IndexData& data = index.data();
  const Matches matches = find_matches(data, query, options.filter, options.threads);
  const std::vector<Phrase> wanted = matches.query.wanted_phrases();
  PostPage page;
  for (std::size_t word = 0; word < matches.posts.bits.size(); ++word) {
    const std::span<const std::uint64_t> bits(&matches.posts.bits[word], 1);
    std::uint64_t place = page.matches;
    page.matches += std::popcount(bits[0]);
    if (page.matches <= options.offset || page.posts.size() == options.limit) continue;
    for_each_bit(bits, 64 * word, [&](std::size_t post) {
      if (place++ < options.offset || page.posts.size() == options.limit) return;
      page.posts.push_back(
          {post, find_marks(io::whole_characters(data.texts[post].substr(0, max_marked_bytes)), wanted)});
    });
  }
  return page;
}

Timeline post_timeline(const TermIndex& index, std::string_view query, const TimelineOptions& options) {
  const IndexData& data = index.data();
  require_times(data, "a timeline");
  const PostSet posts = find_matches(data, query, options.filter, options.threads).posts;
  const IndexSummary& summary = index.summary();
  const std::int64_t first =
      std::max(summary.first_time.value_or(1), options.filter.from.value_or(INT64_MIN));
  const std::int64_t end = std::min(summary.last_time.value_or(0) + 1, options.filter.to.value_or(INT64_MAX));
  if (first >= end) return {"second"};
  Timeline timeline = choose_buckets(data.zone, first, end - 1, options.max_buckets);

  constexpr std::size_t posts_per_task = 1 << 20;
  const BucketFinder bucket_of(timeline.edges);
  std::vector<std::vector<std::uint64_t>> partials(divide_up(data.times.size(), posts_per_task));
  parallel_for(partials.size(), options.threads, [&](std::size_t task, unsigned /*worker*/) {
    std::vector<std::uint64_t>& partial = partials[task] = timeline.counts;
    const std::size_t start = task * posts_per_task;
    data.times.visit([&](auto times) {
      for_each_bit(posts.part(start, std::min(start + posts_per_task, times.size())), start,
                   [&](std::size_t post) {
                     const auto time = static_cast<std::int64_t>(times[post]);
                     if (time != 0) ++partial[bucket_of(data.time_origin + time)];
                   });
    });
  });
  for (const std::vector<std::uint64_t>& partial : partials)
    std::ranges::transform(timeline.counts, partial, timeline.counts.begin(), std::plus());
  return timeline;
}

}  // namespace equirun
