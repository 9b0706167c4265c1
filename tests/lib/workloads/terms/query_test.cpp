#include <fmt/format.h>

#include <random>

#include "lib/workloads/terms/match.hpp"
#include "tests/lib/workloads/terms/indexes.hpp"
#include "tests/support/errors.hpp"

using namespace equirun;
using namespace equirun::terms;

namespace {

/// The numbers of the matching posts, from 1, on which the postings and the reference must agree.
std::string matching(const TermIndex& index, std::string_view text) {
  std::vector<std::string> warnings;
  const Query query = parse_query(text, warnings);
  const PostSet all = PostSet::all(index.summary().posts);
  const PostSet found = match(index.data(), query, all, 2);
  CHECK_MESSAGE(found.bits == reference_match(index.data(), query, all).bits, text);
  std::vector<std::size_t> numbers;
  found.for_each([&](std::size_t post) { numbers.push_back(post + 1); });
  return fmt::format("{}", fmt::join(numbers, " "));
}

using Cases = std::initializer_list<std::pair<std::string_view, std::string_view>>;

void check_matches(const TermIndex& index, Cases cases) {
  for (const auto& [query, expected] : cases) {
    const std::string text(query);
    CHECK_MESSAGE(matching(index, text) == expected, text);
  }
}

}  // namespace

TEST_CASE("operators, brackets and phrases") {
  check_matches(
      test::index_of("The red fox\nA red hen and a fox\nFox, red!\n\nre-read it or not\nI don’t 😀\n"),
      {{"", "1 2 3 4 5 6"},
       {"  ", "1 2 3 4 5 6"},
       {"RED fox", "1 2 3"},
       {"red AND hen", "2"},
       {"hen OR the", "1 2"},
       {"red NOT hen", "1 3"},
       {"red -hen -\"fox red\"", "1"},
       {"NOT red", "4 5 6"},
       {"NOT NOT hen", "2"},
       {"the OR hen fox NOT a", "1"},
       {"(the OR hen) fox", "1 2"},
       {"（the\u3000OR\u3000hen）“red fox”", "1"},
       {"NOT (the OR hen) AND fox", "3"},
       {"hen OR NOT fox", "2 4 5 6"},
       {"\"fox red\"", "3"},
       {"\"a fox\"", "2"},
       {"\"fox a\"", ""},  // They meet only across posts.
       {"a", "2"},
       {"it or not", "5"},
       {"\"OR\"", "5"},
       {"re-read", "5"},
       {"read-re", ""},
       {"don't", "6"},
       {"wolf", ""},
       {"red & hen", "2"},
       {"😀", ""},
       {"😀 OR hen", "2"},
       {"hen (😀 OR 🎉)", "2"},
       {"hen\xff", "2"}});
}

TEST_CASE("Chinese, with and without names") {
  constexpr std::string_view posts = "我去香港大學\n香港，港大學生\n港\n想買iPhone手機殼\n出口\n";
  for (const std::string_view names : {"", "香港大學\niphone手機\n出口\n"}) {
    check_matches(test::index_of(posts, {}, names), {{"香港", "1 2"},
                                                     {"香港大學", "1"},
                                                     {"「港大學」", "1 2"},
                                                     {"\"香港 港大\"", "2"},
                                                     {"港", "1 2 3"},
                                                     {"我", "1"},
                                                     {"殼", "4"},
                                                     {"學 NOT 生", "1"},
                                                     {"買iphone", "4"},
                                                     {"想iphone", ""},
                                                     {"iphone手", "4"},
                                                     {"iphone機", ""},
                                                     {"出口", "5"},
                                                     {"貓", ""}});
  }
}

TEST_CASE("a name with punctuation matches only itself") {
  constexpr std::string_view posts = "I like C++\nvitamin C\nC# or AT&T\nat T\n";
  check_matches(test::index_of(posts), {{"c++", "1 2 3"}, {"at&t", "3 4"}});
  check_matches(test::index_of(posts, {}, "C++\nC#\nAT&T\n"),
                {{"c++", "1"}, {"“C#”", "3"}, {"c NOT C++", "2 3"}, {"at&t", "3"}, {"\"at t\"", "3 4"}});
}

TEST_CASE("random queries over several segments match as the reference does") {
  const std::vector<std::string> words{"ab", "cd", "ef", "g", "香", "港", "人", "香港", "港人", "rare"};
  std::mt19937 random(1);
  const auto word = [&](std::size_t among) { return words[random() % among]; };
  std::string posts;
  for (int post = 0; post < 70'000; ++post) {
    for (auto left = random() % 5; left > 0; --left)
      posts += word(post % 9000 == 0 ? 10 : 9) + (random() % 2 == 0 ? " " : "");
    posts += '\n';
  }
  const TermIndex index = test::index_of(posts, {}, "香港人\nab cd\n");
  REQUIRE(index.data().postings.segments() > 1);

  const std::function<std::string(int)> query = [&](int depth) -> std::string {
    const auto kind = random() % (depth == 0 ? 2 : 5);
    if (kind == 0) return word(10);
    const std::string first = kind == 1 ? word(10) : query(depth - 1);
    if (kind == 1) return fmt::format("\"{}{}\"", first + (random() % 2 == 0 ? " " : ""), word(10));
    return kind == 2 ? "NOT " + first
                     : fmt::format("({} {} {})", first, kind == 3 ? "AND" : "OR", query(depth - 1));
  };
  int with_matches = 0;
  for (int trial = 0; trial < 60; ++trial) with_matches += matching(index, query(3)).empty() ? 0 : 1;
  CHECK(with_matches > 30);
}

TEST_CASE("a malformed query is refused with its place") {
  for (const auto& [query, message] : Cases{{"a AND (b OR c", "character 7: this bracket is never closed"},
                                            {"(", "character 1: this bracket is never closed"},
                                            {"a) b", "character 2: this bracket was never opened"},
                                            {")", "character 1: this bracket was never opened"},
                                            {"a ()", "character 3: these brackets are empty"},
                                            {"香港 \"大學", "character 4: this quote is never closed"},
                                            {"a \" \"", "character 3: these quotes are empty"},
                                            {"a AND", "character 3: AND needs a word after it"},
                                            {"a OR OR b", "character 3: OR needs a word after it"},
                                            {"(a NOT) b", "character 4: NOT needs a word after it"},
                                            {"OR a", "character 1: OR needs a word before it"},
                                            {"(AND a)", "character 2: AND needs a word before it"}}) {
    const std::string_view text = query;
    CHECK_FAILS(QueryError, message, check_query(text));
  }
  CHECK_FAILS(QueryError, "nested more than 100 deep", check_query(std::string(10'000, '(')));
  CHECK_FAILS(QueryError, "the limit is 16384 bytes", check_query(std::string(20'000, 'a')));
}

TEST_CASE("narrowing joins queries without changing what each means") {
  CHECK(narrow_query({"delta", "united"}, "bag") == "delta AND united AND bag");
  CHECK(narrow_query({"a OR b", " ", "c NOT d"}, "lost bag") == "(a OR b) AND c NOT d AND \"lost bag\"");
  CHECK(narrow_query({}, "the \"big\" one") == "\"the  big  one\"");
  CHECK(narrow_query({"a"}, "") == "a");
}
