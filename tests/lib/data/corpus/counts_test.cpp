#include <doctest/doctest.h>

#include "tests/lib/data/corpus/describe.hpp"

namespace equirun::test {
namespace {

std::string matrix_market(std::string_view kind, std::string_view body) {
  return fmt::format("%%MatrixMarket matrix {}\n{}", kind, body);
}

TEST_CASE("the count formats give the same rows, empty ones too") {
  const char* const from_one = "1[1:2 3:1] 2[] 3[2:5] 4[]";
  CHECK(describe("4\n3\n3\n1 1 2\n1 3 1\n3 2 5\n") == from_one);
  CHECK(describe("4 3 3\r\n\r\n 1\t1  2 \r\n1 3 1\r\n3 2 5") == from_one);
  CHECK(describe(matrix_market("coordinate real general",
                               "% note\n4 3 3  \n1 1 2.0\n1 3 1e0\n3 2 0.50E+1\n")) == from_one);
  CHECK(describe("2 2:1 0:2\n0\n1 1:5.0\n0\n") == "1[0:2 2:1] 2[] 3[1:5] 4[]");
  CHECK(describe("0\n0\n0\n0\n1 1:5\n") == "1[] 2[] 3[] 4[] 5[1:5]");
  CHECK(describe(matrix_market("coordinate pattern symmetric", "3 3 2\n1 1\n3 1\n")) ==
        "1[1:1 3:1] 2[] 3[1:1]");
}

TEST_CASE("entries may be unsorted, repeated or zero") {
  CHECK(describe("3\n3\n6\n3 2 1\n1 3 1\n2 2 0\n1 1 2\n3 2 4\n1 2 0\n") == "1[1:2 3:1] 2[] 3[2:5]");
  CHECK(describe("3 1:1 0:0 1:2\n") == "1[1:3]");
  CHECK(describe("1\n2\n2\n1 2 4294967295\n1 2 1\n") ==
        "error: f: the counts of word 2 in document 1 add up to 4294967296; the limit is 4294967295");
}

TEST_CASE("totals pass 2^32 and stop at the limit") {
  const TempDir folder;
  const std::string full = "1 0:4294967295\n";
  CHECK(read_corpus(folder.write("f", repeat(full, 3))).tokens() == 12'884'901'885);
  CHECK(describe(repeat(full, 257)) == "error: f: has 1103806594815 tokens; the limit is 1099511627776");
}

TEST_CASE("a vocabulary names the words and must fit") {
  const TempDir folder;
  const auto with = [&](std::string_view vocabulary, std::string_view counts) {
    return describe_path(folder, folder.write("f", counts), {.vocab = folder.write("v", vocabulary)});
  };
  CHECK(with("The\r\nnew york\r\n\r\n", "1\n2\n2\n1 1 1\n1 2 3\n") == "1[The:1 new york:3]");
  CHECK(with("a\nb\nc\n", "1\n2\n1\n1 1 1\n") == "error: v: has 3 words, but the header of f gives 2");
  CHECK(with("a\nb\n", "1 2:1\n") == R"(error: f, line 1: the word id "2" is outside the range 0 to 1)");
  CHECK(with("a\n\na\n", "2 1:1 2:1\n") ==
        "1[1:1 a:1] ! v, line 2: a blank line leaves a word unnamed"
        " ! v, line 3: repeats an earlier word; each keeps its own id");
  CHECK(read_corpus(folder.write("f", "1 0:1\n"), {.vocab = folder.write("v", "a\nb\nc")}).vocabulary_size ==
        3);
}

TEST_CASE("a damaged count file gets one line that says where and why") {
  const std::pair<std::string, std::string> cases[] = {
      {"2\n3\n1\n0 1 1\n", R"(f, line 4: the document id "0" is outside the range 1 to 2)"},
      {"2\n3\n1\n1 4 1\n", R"(f, line 4: the word id "4" is outside the range 1 to 3)"},
      {"2\n3\n1\n1 1 -2\n", R"(f, line 4: the count "-2" is negative)"},
      {"2\n3\n1\n1 1 1.037\n", R"(f, line 4: the count "1.037" is not a whole number)"},
      {"2\n3\n1\n1 1 nan\n", R"(f, line 4: the count "nan" is not a number)"},
      {"2\n3\n1\n1 1 18446744073709551617\n",
       R"(f, line 4: the count "18446744073709551617" is outside the range 0 to 4294967295)"},
      {"2\n3\n1\n1 1\n", "f, line 4: the line ends before the count"},
      {"2\n3\n1\n1 1 1 1\n", R"(f, line 4: the line should end before "1")"},
      {"2\n3\n1\n1 1 1\n\n2 1 1\n", "f, line 6: there are more entries than the 1 that the header gives"},
      {"2\n3\n1000000000000\n1 1 1\n",
       "f: ends after 1 of the 1000000000000 entries that its header gives; it may be truncated"},
      {"1000000000000\n3\n1\n1 1 1\n",
       R"(f, line 1: the header's number of documents "1000000000000" is outside the range 0 to 1000000000)"},
      {"2\n3\n", "f: ends before the header's number of entries"},
      {"2\n3\n1 1 1\n", R"(f, line 3: expected the header's number of entries, but found "1 1 1"; )"
                        "if the file is plain text, give format=lines"},
      {"0\n0\n0\n", "f, line 3: the header describes an empty corpus"},
      {"2\n3\n0\n", "f: the corpus is empty: no document has a word"},
      {"2\n3\n1\n1 1 0\n", "f: the corpus is empty: no document has a word"},
      {"", "f: is empty"},
      {"1 0:1\n3 0:1 1:1\n", "f, line 2: the line gives 3 as its number of entries, but has 2"},
      {"1 0:1\n2 0:1 7\n", R"(f, line 2: the word id 7 has no ":count" after it)"},
      {"2 0:1 1:x\n", R"(f, line 1: the count "x" is not a number)"},
      {matrix_market("coordinate real symmetric", "2 3 1\n1 1 1\n"),
       "f, line 2: a matrix of 2 by 3 cannot be symmetric"},
  };
  for (const auto& row : cases) CHECK(describe(row.first) == "error: " + row.second);
  CHECK(describe(matrix_market("array real general", "1 1\n1\n"))
            .starts_with(R"(error: f, line 1: the banner has "array")"));
}

TEST_CASE("filters are refused for counts, unless they would keep everything") {
  CHECK(describe("1 0:1\n", {.min_df = 2}) ==
        "error: f: min_df does not apply to word counts, which are taken as they are");
  CHECK(describe("1 0:1\n", {.stop_words = "none", .min_df = 1, .max_df = 1.0}) == "1[0:1]");
}

TEST_CASE("many chunks give one result in any order of entries, on any number of threads") {
  constexpr std::uint32_t documents = 70'000;
  Corpus expected;
  std::vector<std::string> entries;
  for (std::uint32_t document = 0; document < documents; ++document) {
    for (std::uint32_t index = 0; index < (document % 1000 == 0 ? 300 : document % 3); ++index) {
      const Pair pair{index * 311 + document % 311, 1 + index % 5};
      expected.pairs.push_back(pair);
      entries.push_back(fmt::format("{} {} {}\n", document + 1, pair.word + 1, pair.count));
    }
    expected.offsets.push_back(expected.pairs.size());
  }
  const TempDir folder;
  for (const std::size_t in_order : {entries.size(), entries.size() / 2, std::size_t{0}}) {
    std::string text = fmt::format("{}\n100000\n{}\n", documents, entries.size());
    const std::size_t shuffled = entries.size() - in_order;
    for (std::size_t index = 0; index < in_order; ++index) text += entries[index];
    for (std::size_t index = 0; index < shuffled; ++index)
      text += entries[in_order + index * 1'000'003 % shuffled];
    for (const unsigned threads : {1, 5}) {
      const Corpus corpus = read_corpus(folder.write("f", text), {}, {.threads = threads});
      CHECK((corpus.offsets == expected.offsets));
      CHECK((corpus.pairs == expected.pairs));
    }
  }

  const std::string good = repeat("1 1 1\n", 100'000);
  const std::string two_faults = "1 1 300000\n" + good + "1 1 -1\n" + good + "1 1 -2\n";
  const std::string surplus = "1 1 150000\n" + good + good;
  for (const unsigned threads : {1, 5}) {
    CHECK(describe(two_faults, {}, {.threads = threads}) ==
          R"(error: f, line 100002: the count "-1" is negative)");
    CHECK(describe(surplus, {}, {.threads = threads}) ==
          "error: f, line 150002: there are more entries than the 150000 that the header gives");
  }
}

TEST_CASE("pairs survive the growth of a large corpus") {
  constexpr std::uint32_t documents = 2300;
  std::string line = "1000";
  for (int word = 0; word < 1000; ++word) line += fmt::format(" {}:1", word);
  const TempDir folder;
  const Corpus corpus = read_corpus(folder.write("f", repeat(line + '\n', documents)));
  CHECK_NOTHROW(corpus.validate());
  CHECK(corpus.tokens() == documents * 1000);
}

TEST_CASE("validate names what is wrong with a corpus") {
  const auto fault = [](std::vector<std::uint64_t> offsets, HostArray<Pair> pairs) {
    Corpus{.offsets = std::move(offsets), .pairs = std::move(pairs), .vocabulary_size = 2}.validate();
  };
  CHECK_THROWS_WITH(fault({0, 2}, {{0, 1}}),
                    "the corpus's offsets must rise from 0 to its number of pairs, 1");
  CHECK_THROWS_WITH(fault({0, 1}, {{2, 1}}), "document 1 has word index 2 in a vocabulary of 2");
  CHECK_THROWS_WITH(fault({0, 2}, {{1, 1}, {1, 1}}), "document 1 has word index 1 repeated or out of order");
  CHECK_THROWS_WITH(fault({0, 0, 1}, {{1, 0}}), "document 2 has a count of 0 for word index 1");
  CHECK_THROWS_WITH(fault({0, 0}, {}), "the corpus is empty: no document has a word");
}

TEST_CASE("public count files have their published sizes") {
  const auto check = [](const char* counts, const char* vocabulary, const char* expected) {
    const auto path = data_file(counts);
    const auto vocab = data_file(vocabulary);
    if (!path || !vocab) return;
    const Corpus corpus = read_corpus(*path, {.vocab = *vocab});
    CHECK(fmt::format("{} {} {} {}", corpus.documents(), corpus.vocabulary_size, corpus.pairs.size(),
                      corpus.tokens()) == expected);
  };
  check("topics/docword.kos.txt.gz", "topics/vocab.kos.txt", "3430 6906 353160 467714");
  check("topics/docword.nips.txt.gz", "topics/vocab.nips.txt", "1500 12419 746316 1932365");
  check("topics/ap.dat.gz", "topics/ap.vocab.txt", "2246 10473 302031 435838");
}

}  // namespace
}  // namespace equirun::test
