#pragma once

#include <equirun/hot_terms.hpp>

#include "lib/workloads/terms/browse/browse.hpp"
#include "lib/workloads/terms/index_data.hpp"
#include "tests/fuzz/target.hpp"

namespace equirun::fuzz {

inline constexpr std::string_view sample_posts =
    "id,time,board,text\n"
    "a,2019-02-01 09:30,food,\"Green tea, <b>green</b> tea &amp; New York's cake\"\n"
    "b,2019-02-02 10:00,\"tech, new\",我買電訊盈科 iPhone手機殼\n"
    "c,,food,black tea\n"
    "d,2019-03-04 23:59,Food,Black  tea!\n";

/// Builds the index of `sample_posts`, and returns its path.
inline std::string sample_index() {
  std::string path = scratch_path("sample.index");
  build_term_index(scratch_file("posts", sample_posts), path,
                   {.reading = {.text_column = "text", .id_column = "id", .keep_columns = {"board"}},
                    .time_column = "time",
                    .timezone = "Asia/Hong_Kong",
                    .dictionary = scratch_file("sample.names", "New York\n電訊盈科\n")});
  return path;
}

/// Asks what the explorer would. The reference reads every post, and browsing reads the postings.
inline void explore(const TermIndex& index, TermSearch& search, const std::string& query,
                    const HotOptions& options) {
  const PostPage page = find_posts(index, query, {.filter = options.filter});
  for (const auto& [post, marks] : page.posts) {
    const std::size_t size = index.post(post).text.size();
    for (const TextRange& mark : marks)
      expect(mark.start <= mark.end && mark.end <= size, "a mark lies in its post");
  }
  for (const HotTerm& term : search.hot(query, options).terms) {
    for (const std::uint64_t post : term.examples) must_pass([&] { static_cast<void>(index.post(post)); });
  }
  if (index.summary().time_column.empty()) return;
  for (const std::int64_t edge : post_timeline(index, query, {.filter = options.filter}).edges)
    expect(!index.data().zone.format(edge).empty(), "an edge can be written");
}

}  // namespace equirun::fuzz
