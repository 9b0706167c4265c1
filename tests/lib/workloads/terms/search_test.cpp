// Whole queries on posts that are small enough to count by eye.
#include <fmt/format.h>

#include "tests/lib/workloads/terms/indexes.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

using namespace equirun;

namespace {

/// "term documents count" for each.
std::string listing(const HotTerms& cluster) {
  std::vector<std::string> terms;
  terms.reserve(cluster.terms.size());
  for (const HotTerm& term : cluster.terms)
    terms.push_back(fmt::format("{} {} {}", term.term, term.documents, term.count));
  return fmt::format("{}", fmt::join(terms, ", "));
}

using Hot = std::function<HotTerms(const std::string&, HotOptions)>;

TermSearch by_reference(const TermIndex& index, const SearchOptions& options = {}) {
  return {Context::reference(), index, options};
}

/// Runs `body` with the reference, and with each method on every device.
void with_every_search(const TermIndex& index, const SearchOptions& settings,
                       const std::function<void(const Hot&)>& body) {
  TermSearch reference = by_reference(index, settings);
  body([&](const std::string& query, const HotOptions& options) { return reference.hot(query, options); });
  test::on_every_device([&](Device& device) {
    TermSearch search(device, index, settings);
    for (const TermMethod method : {TermMethod::count, TermMethod::sort}) {
      body([&](const std::string& query, HotOptions options) {
        options.method = method;
        return search.hot(query, options);
      });
    }
  });
}

TermIndex cafe() {
  return test::index_of(
      "day,shop,text\n"
      "2020-01-01,North,The tea tea tea is hot\n"
      "2020-01-02,South,tea and cake\n"
      "2020-01-03,North,cake with milk\n"
      "2020-01-04,\"East, old\",Cake or milk? A cake\n"
      ",South,tea <b>x</b>\n",
      {.reading = {.text_column = "text", .keep_columns = {"shop"}},
       .time_column = "day",
       .timezone = "+08:00"});
}

}  // namespace

TEST_CASE("ranks, shares, examples and filters") {
  const TermIndex index = cafe();
  const auto filter = [&](std::string_view from, std::string_view to,
                          const std::vector<std::string>& where = {}) {
    return parse_post_filter(index, from, to, where);
  };
  with_every_search(index, {}, [&](const Hot& hot) {
    CHECK(listing(hot("", {})) == "cake 3 4, tea 3 5, milk 2 2, hot 1 1");
    CHECK(listing(hot("", {.rank = TermRank::count, .top = 2})) == "tea 3 5, cake 3 4");
    CHECK(listing(hot("", {.min_share = 0.4})) == "cake 3 4, tea 3 5, milk 2 2");

    const HotTerms cake = hot("cake", {.rank = TermRank::significance, .examples = 2});
    CHECK(cake.matches == 3);
    REQUIRE(listing(cake) == "cake 3 4, milk 2 2");
    CHECK(cake.terms[0].in_query);
    CHECK(cake.terms[0].examples == std::vector<std::uint64_t>{1, 2});
    CHECK_FALSE(cake.terms[1].in_query);
    CHECK(cake.terms[1].share == doctest::Approx(2.0 / 3));
    CHECK(cake.terms[1].score == doctest::Approx((2.0 / 3 - 0.4) * (2.0 / 3) / 0.4));
    CHECK(hot("", {.rank = TermRank::significance}).warnings.size() == 1);

    CHECK(hot("wolf", {}).matches == 0);
    CHECK(listing(hot("x NOT tea", {})).empty());
    CHECK(listing(hot("", {filter("2020-01-02", "2020-01-04")})) == "cake 2 2, milk 1 1, tea 1 1");
    CHECK(hot("", {filter("", "2020-01-01T16:00Z")}).matches == 1);
    CHECK(hot("", {filter("", "2020-01-01T16:00:01Z")}).matches == 2);
    CHECK(hot("", {filter("1900", "")}).matches == 4);
    CHECK(hot("", {filter("", "1900")}).matches == 0);
    CHECK(hot("", {filter("", "", {"shop=north, South"})}).matches == 4);
    CHECK(hot("", {filter("", "", {"SHOP=East, old"})}).matches == 1);
    CHECK(hot("", {filter("", "", {"shop=North,East, old,,ＳＯＵＴＨ"})}).matches == 5);
    CHECK_CONTAINS(hot("tea*", {}).warnings.at(0), "no wildcard");
    CHECK_CONTAINS(hot("", {filter("2020-01-02", "2020-02"), TermRank::rising}).warnings.at(0),
                   "before the first post");
    CHECK(hot("tea", {filter("2020", "", {"shop=North,South", "shop=South"})}).matches == 1);
    CHECK_CONTAINS(hot("", {filter("", "", {"shop=West"})}).warnings.at(0), "no post has \"West\"");

    for (const PostFilter& period : {filter("2020-01-03", "2020-01-05"), PostFilter()}) {
      const HotTerms rising = hot("", {period, TermRank::rising});
      REQUIRE(listing(rising) == "milk 2 2, cake 2 3");
      CHECK(rising.periods->previous_matches == 2);
      CHECK(rising.terms[1].baseline_documents == 1);
      CHECK(rising.terms[0].score == doctest::Approx(2));  // Against one post in three.
    }
    CHECK_CONTAINS(hot("milk", {.rank = TermRank::rising}).warnings.at(0), "no post of the previous period");
    CHECK(hot("", {filter("2030", ""), TermRank::rising}).matches == 0);
  });
}

TEST_CASE("word filters") {
  const test::TempDir folder;
  const TermIndex index = cafe();
  const auto all = [&](const SearchOptions& options) {
    return listing(by_reference(index, options).hot("", {.top = 4}));
  };
  CHECK(all({.stop_words = "none"}) == "cake 3 4, tea 3 5, milk 2 2, and 1 1");
  CHECK(all({.stop_words = folder.write("own", "CAKE and hot")}) == "tea 3 5, milk 2 2, is 1 1, or 1 1");
  CHECK(all({.extra_stop_words = folder.write("extra", "tea")}) == "cake 3 4, milk 2 2, hot 1 1");
  CHECK(all({.stop_words = "none", .min_df = 2, .max_df = 0.4}) == "milk 2 2");
  CHECK(listing(by_reference(test::index_of("我們的貓\n點解 的士\n")).hot("")) == "的士 1 1");

  std::string many;
  for (int post = 0; post < 100; ++post)
    many += post == 0 ? "common once\n" : post < 50 ? "common half\n" : "common\n";
  CHECK(listing(by_reference(test::index_of(many)).hot("")) == "half 49 49");
  CHECK(listing(by_reference(test::index_of(many), {.stop_words = "none"}).hot("")) ==
        "common 100 100, half 49 49, once 1 1");
}

TEST_CASE("neighbours join when most uses of both are together") {
  const TermIndex index = test::index_of(
      "customer service rep\nCustomer service, customer service\ncustomer\nrep\nrep\n"
      "電訊盈科\n電訊盈科\n"
      "lost bag\nlost bag\nbag\nbag\n"  // Half is not most.
      "ping\npong\nping\npong\n"        // They meet only across posts.
      "aa bb\naa bb\naa bb cc\nbb cc\nbb cc\n");
  with_every_search(index, {}, [&](const Hot& hot) {
    const HotTerms joined = hot("", {.phrases = true});
    CHECK(listing(joined) ==
          "bag 4 4, aa bb 3 3, cc 3 3, rep 3 3, customer service 2 3, lost 2 2, ping 2 2, pong 2 2, 電訊盈科 "
          "2 2");
    CHECK(joined.terms.back().examples == std::vector<std::uint64_t>{5, 6});
    CHECK(listing(hot("盈", {.rank = TermRank::significance, .top = 1, .phrases = true})) == "電訊盈科 2 2");
  });
}

TEST_CASE("terms stay apart where their phrase could not be listed") {
  const TermIndex wine = test::index_of("red wine\nred wine\nwine, but red\n");
  CHECK(listing(by_reference(wine).hot("", {.phrases = true})) == "red wine 2 2");
  CHECK(listing(by_reference(wine).hot("", {.min_share = 1, .phrases = true})) == "red 3 3, wine 3 3");
  const TermIndex named = test::index_of("New York\nnew-york\nnew-york\n", {}, "new york\n");
  CHECK(listing(by_reference(named).hot("", {.phrases = true})) == "new 2 2, york 2 2, new york 1 1");
}

TEST_CASE("bigrams that straddle the query are completed by it") {
  const TermIndex index = test::index_of("去台灣\n去台灣\n台灣人\n台灣人\n台灣，灣仔\n台灣，灣仔\n");
  CHECK(listing(by_reference(index).hot("台灣", {.phrases = true})) ==
        "台灣 6 6, 去台灣 2 2, 台灣人 2 2, 灣仔 2 2");
}

TEST_CASE("a name counts once, and not the words that it covers") {
  with_every_search(test::index_of("去電訊盈科\n電訊\nNew York is new\n", {}, "電訊盈科\nnew york\n"), {},
                    [&](const Hot& hot) {
                      const HotTerms all = hot("", {});
                      REQUIRE(listing(all) == "new 1 1, new york 1 1, 電訊 1 1, 電訊盈科 1 1");
                      CHECK(all.terms[2].examples == std::vector<std::uint64_t>{1});
                    });
}

TEST_CASE("clusters link by their shared terms, and the digest sees every number") {
  TermSearch search = by_reference(cafe());
  std::vector<HotTerms> clusters{search.hot("hot OR and"), search.hot("wolf"), search.hot("milk")};
  const std::vector<ClusterLink> links = link_clusters(clusters);
  REQUIRE(links.size() == 1);
  CHECK(std::tie(links[0].first, links[0].second, links[0].query) ==
        std::tuple(0, 2, "(hot OR and) AND milk AND cake"));
  const std::string digest = clusters_digest(clusters);
  ++clusters[2].terms.back().count;
  CHECK(clusters_digest(clusters) != digest);
}

TEST_CASE("several queries report to the context, which can stop them") {
  std::vector<std::string> warnings;
  std::uint64_t done = 0;
  std::stop_source stop;
  TermSearch search(
      Context::reference({.progress = [&](const Progress& progress) { done = progress.done; },
                          .warn = [&](const Message& line) { warnings.push_back(line.marked()); },
                          .stop = stop.get_token()}),
      cafe());
  CHECK(search.clusters({}).at(0).matches == 5);
  CHECK(search.clusters({"tea", "milk"}, {{.where = {{"shop", {"North", "West"}}}}}).at(1).matches == 1);
  CHECK(done == 2);
  REQUIRE(warnings.size() == 1);
  CHECK_CONTAINS(warnings[0], "no post has \"West\"");
  stop.request_stop();
  CHECK_THROWS_AS(static_cast<void>(search.hot("tea")), Stopped);
}

TEST_CASE("what an index cannot answer is refused") {
  const TermIndex index = cafe();
  const TermIndex bare = test::index_of("a b\n\n");
  CHECK_FAILS(InputError, "from takes an ISO 8601 time", parse_post_filter(index, "1/2/2020", "", {}));
  CHECK_FAILS(InputError, "where takes COLUMN=A,B", parse_post_filter(index, "", "", {"shop"}));
  CHECK_FAILS(InputError, "keep_columns: \"shop\"", parse_post_filter(index, "", "", {"town=x"}));
  CHECK_FAILS(InputError, "without time_column", parse_post_filter(bare, "", "2020", {}));
  CHECK_FAILS(InputError, "without time_column", by_reference(bare).hot("", {.rank = TermRank::rising}));
  CHECK_FAILS(InputError, "must lie before", by_reference(index).hot("", {{5, 5}}));
  CHECK_FAILS(InputError, "must lie before", by_reference(index).hot("", {{6, 5}, TermRank::rising}));
  CHECK_FAILS(InputError, "top is 0; it must be at least 1", by_reference(index).hot("", {.top = 0}));
  CHECK_FAILS(InputError, "min_share is 2", by_reference(index).hot("", {.min_share = 2}));
  CHECK_FAILS(InputError, "max_df is 0", by_reference(index, {.max_df = 0}));
  with_every_search(bare, {}, [&](const Hot& hot) {
    CHECK(hot("", {}).terms.empty());
    CHECK(hot("NOT a", {.phrases = true}).matches == 1);
  });
}
