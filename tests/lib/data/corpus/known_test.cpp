#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/lib/data/corpus/describe.hpp"

namespace equirun::test {
namespace {

/// The vocabulary, and what was dropped as unknown.
std::string vocabulary_of(std::string_view bytes, const ReadOptions& options) {
  const TempDir folder;
  const Corpus corpus = read_corpus(folder.write("f", bytes), options);
  corpus.validate();
  std::string text;
  for (std::uint32_t word = 0; word < corpus.vocabulary_size; ++word) text += corpus.word_name(word) + ' ';
  return text + fmt::format("| {} {} {}", corpus.unknown.words, corpus.unknown.tokens,
                            fmt::join(corpus.unknown.commonest, ","));
}

KnownWords known_animals(bool grow) {
  return {3, {"zoo", "the", "cats"}, 0, {.stop_words = {"dogs"}, .min_df = 5, .max_df = 0.5}, grow};
}

TEST_CASE("text is read in a model's words, and the rest are counted") {
  const ReadOptions options{.known = known_animals(false)};
  const char* const text = "cats and the dogs, cats\nowls and bats\n";
  CHECK(describe(text, options) == "1[the:1 cats:2] 2[]");
  CHECK(vocabulary_of(text, options) == "zoo the cats | 3 4 and,bats,owls");
  CHECK(vocabulary_of("cats ll kk jj ii hh gg ff ee dd cc bb aa zz zz", options) ==
        "zoo the cats | 13 14 zz,aa,bb,cc,dd,ee,ff,gg,hh,ii");
  CHECK(describe("owls\n", options) ==
        R"(error: f: has no word that the model knows; its commonest are "owls")");
  CHECK(describe("cats\n", {.known = KnownWords{.vocabulary_size = 3}}) ==
        "error: f: is raw text, but the model's words have no names; give counts, or fit it with vocab");
  CHECK(describe("cats\n", {.min_df = 2, .known = known_animals(false)}) ==
        "error: min_df does not apply here, since the model says how words are chosen");
}

TEST_CASE("new words follow the known ones, within limits that suit the update's size") {
  const ReadOptions options{.known = known_animals(true)};
  CHECK(vocabulary_of("owls dogs bats cats\n", options) == "zoo the cats bats owls | 0 0 ");
  const std::string text = "once twice\ntwice\n" + repeat("cats often\n", 60) + repeat("\n", 38);
  CHECK(vocabulary_of(text, options) == "zoo the cats twice | 2 61 often,once");
  CHECK(vocabulary_of(text, {.min_df = 3, .max_df = 1, .known = known_animals(true)}) ==
        "zoo the cats often | 2 3 twice,once");

  const TempDir folder;
  const ReadOptions extra{.extra_stop_words = folder.write("x", "bats zoo"), .known = known_animals(true)};
  const std::string path = folder.write("f", "bats owls zoo\n");
  CHECK(describe_path(folder, path, extra) ==
        R"(1[zoo:1 owls:1] ! x: the model keeps the words that it has: "zoo")");
  const WordFilter filter = read_corpus(path, extra).filter;
  CHECK(fmt::format("{} {} {}", fmt::join(filter.stop_words, ","), filter.min_df, filter.max_df) ==
        "bats,dogs 5 0.5");
}

TEST_CASE("a word that was too common for the model is neither added nor unknown") {
  const TempDir folder;
  const Corpus fitted = read_corpus(folder.write("f", "farm cats\nfarm owls\nfarm bats\n"), {.max_df = 0.5});
  CHECK(fitted.filter.common_words == std::vector<std::string>{"farm"});
  KnownWords known{3, fitted.words, 0, fitted.filter};
  CHECK(vocabulary_of("farm cats dogs\n", {.known = known}) == "bats cats owls | 1 1 dogs");
  CHECK(describe("farm\n", {.known = known}) == "error: f: has no word that the model knows");
  known.grow = true;
  CHECK(vocabulary_of("farm cats dogs\n", {.known = known}) == "bats cats owls dogs | 0 0 ");
}

TEST_CASE("counts meet a model's words by name, or else by index") {
  const TempDir folder;
  const std::string vocab = folder.write("v", "owls\ncats\nzoo\nbats\nunused\n");
  const char* const uci = "1 5 4\n1 1 7\n1 2 2\n1 3 3\n1 4 4\n";
  CHECK(describe(uci, {.vocab = vocab, .known = known_animals(false)}) == "1[zoo:3 cats:2]");
  CHECK(vocabulary_of(uci, {.vocab = vocab, .known = known_animals(false)}) ==
        "zoo the cats | 2 11 owls,bats");
  CHECK(describe(uci, {.vocab = vocab, .known = known_animals(true)}) == "1[zoo:3 cats:2 bats:4 owls:7]");
  CHECK(vocabulary_of(uci, {.known = known_animals(false)}) == "zoo the cats | 1 4 4");
  CHECK(vocabulary_of(uci, {.known = known_animals(true)}) == "zoo the cats 4 5 | 0 0 ");

  const KnownWords numbered{.vocabulary_size = 2, .first_word_id = 1};
  CHECK(describe("2 0:5 2:1\n", {.known = numbered}) == "1[1:5]");
  CHECK(describe("1 1 1\n1 1 5\n", {.known = numbered}) ==
        "1[1:5] ! f: has 1 words and the model 2; without vocab they match by index");
  CHECK(describe(uci, {.vocab = vocab, .known = numbered}) ==
        "error: the model's words have no names for vocab to match; without it, words match by index");

  const ReadOptions repeated{.vocab = folder.write("v", "aa\naa\n"), .known = KnownWords{2, {"aa", "aa"}}};
  CHECK(read_corpus(folder.write("f", "1 1:5\n"), repeated).pairs[0].word == 1);
}

TEST_CASE("a preview is a document's start, on one line") {
  const TempDir folder;
  const std::string text = " Cats\t\u00a0purr. \n\n" + repeat("é", 240) + " \n" + repeat("貓", 241);
  CHECK(read_corpus(folder.write("f", text), {.keep_previews = true}).previews ==
        std::vector<std::string>{"Cats purr.", "", repeat("é", 240), repeat("貓", 240) + "…"});
  CHECK(read_corpus(folder.path("f")).previews.empty());
}

TEST_CASE("stemming follows the stop words, and a model repeats it") {
  const char* const text = "running runs, doing wills\nruns\n";
  CHECK(describe(text, {.stem = "English"}) == "1[run:2 will:1] 2[run:1]");
  CHECK(describe(text, {.min_df = 2, .stem = "en"}) == "1[run:2] 2[run:1]");
  CHECK(describe(text, {.known = KnownWords{1, {"run"}, 0, {.stemmer = "english"}}}) == "1[run:2] 2[run:1]");
  const std::string unknown = describe(text, {.stem = "elvish"});
  CHECK(unknown.starts_with(R"(error: stem "elvish" is unknown; use one of )"));
  CHECK(unknown.find(", french, ") != std::string::npos);
  CHECK(describe("1 0:1\n", {.stem = "english"}) ==
        "error: f: stem does not apply to word counts, which are taken as they are");
}

}  // namespace
}  // namespace equirun::test
