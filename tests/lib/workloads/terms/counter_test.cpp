#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "lib/workloads/synthetic_corpus.hpp"
#include "lib/workloads/terms/synthetic.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

using namespace equirun;
using namespace equirun::terms;

namespace {

/// The first difference between the two counters' answers, for both methods, or nothing.
std::optional<std::string> first_disagreement(Counter& counter, Counter& reference, CountRequest request) {
  std::vector<CountedWord> expected = reference.hottest(request).words;
  for (const TermMethod method : {TermMethod::sort, TermMethod::count}) {
    request.method = method;
    if (method == TermMethod::count) {
      for (CountedWord& word : expected) word.examples.clear();
    }
    const std::vector<CountedWord> found = counter.hottest(request).words;
    if (found == expected) continue;
    return fmt::format("the {} method differs from the reference at place {} by {}", to_string(method),
                       std::ranges::mismatch(found, expected).in1 - found.begin() + 1,
                       to_string(request.ranking.rank));
  }
  const std::vector<std::uint32_t> words = Counted{expected}.ids(100);
  if (!words.empty() &&
      counter.count_pairs(request.matches, words) != reference.count_pairs(request.matches, words))
    return "the counts of neighbours differ from the reference";
  return std::nullopt;
}

const SyntheticPosts& posts() {
  static const SyntheticPosts made(synthetic_corpus({.documents = 6007, .words = 9001, .most_tokens = 40}));
  return made;
}

const StopWords& stop_words() {
  static const StopWords chosen = [] {
    StopWords some{.least_posts = 2};
    for (std::uint32_t word = 0; word < 9001; word += 7) some.listed.push_back(word);
    return some;
  }();
  return chosen;
}

void check_every_ranking(Counter& counter, unsigned sixteenths, std::size_t wanted, std::size_t examples,
                         double min_share = 0) {
  CAPTURE(sixteenths);
  CAPTURE(wanted);
  const std::unique_ptr<Counter> reference = reference_counter(posts().collection(), stop_words());
  const PostSet matches = posts().sample(sixteenths, 1);
  const PostSet previous = posts().sample(3, 2);
  for (const TermRank rank :
       {TermRank::documents, TermRank::count, TermRank::significance, TermRank::rising}) {
    const bool rising = rank == TermRank::rising;
    const Ranking ranking(rank, matches.count(), rising ? previous.count() : posts().collection().posts(),
                          min_share);
    const CountRequest request{matches, ranking, wanted, {}, examples, rising ? &previous : nullptr};
    CHECK(reference->hottest(request).words.empty() == (rank == TermRank::significance && sixteenths == 16));
    CHECK_EQ(first_disagreement(counter, *reference, request).value_or(""), "");
  }
}

std::size_t pieces_for_all(Counter& counter, TermMethod method) {
  const PostSet all = posts().sample(16, 0);
  return counter.hottest({all, {TermRank::documents, all.count(), all.count(), 0}, 30, method}).pieces;
}

}  // namespace

TEST_CASE("both methods count as the reference does, resident or sent, whole or in pieces") {
  test::on_every_device([](Device& device) {
    for (const CounterOptions options : {CounterOptions{true}, {false}, {true, 30'000}, {false, 9'000}}) {
      CAPTURE(options.resident);
      CAPTURE(options.max_piece);
      const auto counter = device_counter(device, posts().collection(), stop_words(), options);
      CHECK(counter->resident() == options.resident);
      CHECK((pieces_for_all(*counter, TermMethod::count) > 1) == (options.max_piece <= 30'000));
      check_every_ranking(*counter, 16, 30, 3);
      check_every_ranking(*counter, 9, 300, 1, 0.002);
      check_every_ranking(*counter, 1, 1, 0);
      check_every_ranking(*counter, 2, 100'000, 10'000);
    }
  });
}

TEST_CASE("any memory limit gives the same answer, or names the least that works") {
  for (const std::uint64_t kib : {640, 1000, 3000, 16'000}) {
    test::on_every_device(
        [&](Device& device) {
          CAPTURE(kib);
          const auto counter = device_counter(device, posts().collection(), stop_words());
          CHECK(counter->resident() == (kib == 16'000));
          CHECK((pieces_for_all(*counter, TermMethod::sort) > 1) == (kib != 16'000));
          check_every_ranking(*counter, 16, 30, 3);
          check_every_ranking(*counter, 5, 5000, 50);
        },
        {.memory_limit = kib << 10});
  }
}

TEST_CASE("a refusal names the least memory that works, even where the posts' lengths change") {
  Corpus corpus =
      synthetic_corpus({.documents = 40, .words = 3000, .least_tokens = 2000, .most_tokens = 9000});
  for (std::uint32_t post = 0; post < 200'000; ++post) {
    if (post % 3 == 0) corpus.pairs.push_back({post % 3000, 1});
    corpus.offsets.push_back(corpus.pairs.size());
  }
  const SyntheticPosts uneven(corpus);
  const PostSet all = uneven.sample(16, 0);
  for (const TermMethod method : {TermMethod::count, TermMethod::sort}) {
    for (const bool pairs : {false, true}) {
      const CountRequest request{
          all, {TermRank::count, all.count(), all.count(), 0}, 250, method, 0, nullptr, pairs};
      const auto count_within = [&](std::uint64_t kib) {
        Device device("auto", {.memory_limit = kib << 10, .cache_directory = ""});
        const auto counter = device_counter(device, uneven.collection(), {});
        const Counted counted = counter->hottest(request);
        if (pairs) counter->count_pairs(all, counted.ids());
        return counted.words;
      };
      const std::string message = test::message_of<InputError>([&] { count_within(1); });
      const std::uint64_t least_kib = std::stoul(message.substr(message.find("at least ") + 9));
      CHECK_FAILS(InputError, "device_memory", count_within(least_kib - 1));
      for (const std::uint64_t kib : {least_kib, least_kib + 500})
        CHECK(count_within(kib) == reference_counter(uneven.collection(), {})->hottest(request).words);
    }
  }
}

TEST_CASE("a post longer than any piece is refused, and the counter stays usable") {
  Device device("auto", {.cache_directory = ""});
  const auto counter = device_counter(device, posts().collection(), {}, {.max_piece = 20});
  CHECK_FALSE(counter->resident());
  CHECK_FAILS(InputError, "at most 19 at a time", pieces_for_all(*counter, TermMethod::count));
  PostSet one = PostSet::none(posts().collection().posts());
  std::size_t post = 0;
  while (posts().collection().post(post).size() != 19) ++post;
  one.insert(post);
  CHECK_FALSE(counter->hottest({one, {TermRank::count, 1, 1, 0}}).words.empty());
}

TEST_CASE("scores that round to one float still rank exactly") {
  // One post holds every word once. Their baselines differ by far less than a float can tell.
  constexpr std::uint32_t words = 2000;
  std::vector<std::uint32_t> tokens;
  std::vector<std::uint32_t> word_posts;
  for (std::uint32_t word = 0; word < words; ++word) {
    tokens.push_back(word << 1);
    word_posts.push_back(1'000'000'000 - word);
  }
  const std::vector<std::uint32_t> starts{0, words};
  const Collection collection{tokens, store::Numbers(std::span(starts)),
                              store::Numbers(std::span<const std::uint32_t>(word_posts))};
  const PostSet matches = PostSet::all(1);
  test::on_every_device([&](Device& device) {
    for (const TermMethod method : {TermMethod::count, TermMethod::sort}) {
      const Counted counted =
          device_counter(device, collection, {})
              ->hottest({matches, {TermRank::significance, 1, 4'000'000'000, 0}, 2, method});
      REQUIRE(counted.words.size() == 2);
      CHECK(counted.words[0].word == words - 1);
      CHECK(counted.words[1].word == words - 2);
    }
  });
}

TEST_CASE("a minimum share admits exactly the shares that reach it") {
  for (const std::uint64_t matches : {1, 3, 10, 100, 14'640}) {
    for (std::uint64_t documents = 1; documents <= matches; ++documents) {
      const double share = static_cast<double>(documents) / static_cast<double>(matches);
      REQUIRE(Ranking(TermRank::documents, matches, matches, share).least_documents == documents);
    }
  }
}
