#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/lib/data/corpus/describe.hpp"

namespace equirun::test {
namespace {

/// The phrases of `text`. Whatever they are, a model with them must read the text to the same counts.
std::string phrases_of(const std::string& text, ReadOptions options = {}, HostContext context = {}) {
  const TempDir folder;
  const std::string path = folder.write("f", text + "filler\n");
  options.phrases = true;
  context.scratch = folder.path();
  const Corpus found = read_corpus(path, options, context);
  found.validate();
  const Corpus again =
      read_corpus(path, {.text_column = options.text_column,
                         .known = KnownWords{found.vocabulary_size, found.words, 0, found.filter}});
  CHECK((again.offsets == found.offsets && again.pairs == found.pairs));
  return fmt::format("{}", fmt::join(found.filter.phrases, " "));
}

TEST_CASE("neighbours become a phrase if they are frequent and rarely apart") {
  CHECK(phrases_of(repeat("Prime Minister\n", 10)) == "prime_minister");
  CHECK(phrases_of(repeat("Prime Minister\n", 9)).empty());
  CHECK(phrases_of(repeat("prime ministers\nprime minister\n", 5), {.stem = "english"}) == "prime_minist");
  // Of 100 tokens, each word is 20 and the two together 10: the NPMI is 0.398.
  const std::string loose = repeat("red car. red. car. ", 10) + repeat("misc. ", 59);
  CHECK(phrases_of(loose, {.phrase_threshold = 0.39}) == "red_car");
  CHECK(phrases_of(loose, {.phrase_threshold = 0.41}).empty());
  CHECK(describe("cats\n", {.phrases = true}) == "1[cats:1] ! f: phrases found none");
}

TEST_CASE("a phrase crosses no punctuation, stop word, paragraph or number, and joins no bigrams") {
  const auto between = [](std::string_view gap) {
    return phrases_of("text\n\"" + repeat(fmt::format("red{}car. ", gap), 10) + "\"\n",
                      {.text_column = "text"});
  };
  for (const char* gap : {" ", "-", "_", " \n\t"}) CHECK(between(gap) == "red_car");
  for (const char* gap : {". ", ", ", " - ", "\n\n", " the ", " x ", " 20 ", " 手機殼 "})
    CHECK(between(gap).empty());
  CHECK(phrases_of(repeat("red\ncar\n", 10)).empty());
}

TEST_CASE("the longest phrase wins, and one beyond the limits gives its words back") {
  const std::string text =
      repeat("new york times. ", 10) + '\n' + repeat("new york\n", 12) + repeat("misc\n", 20);
  CHECK(phrases_of(text) == "new_york new_york_times");
  CHECK(describe(text, {.phrases = true}).starts_with("1[new_york_times:10] 2[new_york:1] "));
  CHECK(describe(text, {.min_df = 2, .phrases = true}).starts_with("1[new_york:10] 2[new_york:1] "));
  CHECK(phrases_of(text, {.min_df = 2}) == "new_york");
  CHECK(phrases_of(text, {.max_df = 0.2}) == "new_york_times");
}

TEST_CASE("phrases do not depend on threads or memory") {
  std::string text;
  for (std::uint32_t line = 0; line < 30'000; ++line)
    text += fmt::format("a{0} b{0} c{1} d{2} the end\n", line * 7919 % 500, line % 7, line % 1009);
  const std::string phrases = phrases_of(text, {}, {.threads = 1});
  CHECK(phrases.find(" a499_b499 ") != std::string::npos);
  CHECK((phrases_of(text, {}, {.threads = 5}) == phrases));
  // Here the followers of each c are too many to list.
  CHECK((phrases_of(text, {}, {.host_memory = 64 << 10}) == phrases));
  CHECK(phrases_of(repeat("prime minister\n", 10), {}, {.host_memory = 1}) == "prime_minister");
}

TEST_CASE("the options for phrases are checked") {
  CHECK(describe("1 0:1\n", {.phrases = true}) ==
        "error: f: phrases does not apply to word counts, which are taken as they are");
  CHECK(describe("cats\n", {.phrase_threshold = 0.5}) == "error: phrase_threshold needs phrases");
  CHECK(describe("cats\n", {.phrases = true, .phrase_threshold = 10}) ==
        "error: phrase_threshold is 10; it must be from 0 to 1");
}

}  // namespace
}  // namespace equirun::test
