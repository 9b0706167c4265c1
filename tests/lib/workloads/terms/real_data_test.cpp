// One digest for every method, device, shape and memory limit, and for the reference.
#include <equirun/hot_terms.hpp>

#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

using namespace equirun;

namespace {

struct RealSet {
  std::string file;
  IndexOptions options;
  std::vector<std::string> queries;
  std::string from, to, where;
  std::uint64_t small_memory_bytes;
  std::string digest;  ///< The reference's.
};

std::string digest_of_all(TermSearch& search, const RealSet& set, const PostFilter& filter,
                          TermMethod method) {
  std::vector<HotTerms> clusters;
  for (const std::string& query : set.queries) {
    for (const HotOptions& options : {HotOptions{.top = 100},
                                      {.rank = TermRank::count, .phrases = true},
                                      {filter, TermRank::significance, {}, 300},
                                      {filter, TermRank::rising}}) {
      HotOptions by_method = options;
      by_method.method = method;
      clusters.push_back(search.hot(query, by_method));
      CHECK_MESSAGE(!clusters.back().terms.empty(), query);
    }
  }
  return clusters_digest(clusters);
}

void check_set(const RealSet& set) {
  const auto path = test::data_file(set.file);
  if (!path) return;
  const test::TempDir folder;
  build_term_index(*path, folder.path("index"), set.options);
  const TermIndex index(folder.path("index"));
  const PostFilter filter = parse_post_filter(index, set.from, set.to, {set.where});
  TermSearch reference(Context::reference(), index);
  CHECK(digest_of_all(reference, set, filter, TermMethod::automatic) == set.digest);

  for (const std::uint64_t memory_bytes : {std::uint64_t{0}, set.small_memory_bytes}) {
    test::on_every_device(
        [&](Device& device) {
          TermSearch search(device, index);
          CHECK(search.resident() == (memory_bytes == 0));
          CHECK((search.hot("", {.method = TermMethod::sort}).pieces > 1) == (memory_bytes != 0));
          for (const TermMethod method : {TermMethod::count, TermMethod::sort})
            CHECK_MESSAGE(digest_of_all(search, set, filter, method) == set.digest, to_string(method));
        },
        {.memory_limit = memory_bytes});
  }
}

}  // namespace

TEST_CASE("airline tweets") {
  check_set({"posts/airline_tweets.csv.gz",
             {.reading = {.text_column = "text", .keep_columns = {"airline_sentiment"}},
              .time_column = "tweet_created"},
             {"", "united", "(bag OR luggage) NOT united", "\"on hold\" OR i"},
             "2015-02-22",
             "2015-02-24",
             "airline_sentiment=negative,neutral",
             3 << 20,
             "2f66713d665ee9adc096b242a204e53b"});
}

TEST_CASE("LIHKG titles") {
  check_set({"posts/lihkg_titles.csv.gz",
             {.reading = {.text_column = "title", .keep_columns = {"cat_id"}},
              .time_column = "create_time",
              .timezone = "Asia/Hong_Kong"},
             {"", "香港 NOT 香港人", "車", "iphone OR 手機"},
             "2018-06",
             "2019",
             "cat_id=1,4,5,33",
             12 << 20,
             "d655964114b56412fe6e99db67fb764b"});
}
