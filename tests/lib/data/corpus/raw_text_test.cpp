#include <doctest/doctest.h>

#include <algorithm>

#include "tests/lib/data/corpus/describe.hpp"
#include "tests/support/errors.hpp"

namespace equirun::test {
namespace {

TEST_CASE("each line is a document, and the vocabulary is in byte order") {
  CHECK(describe("The zoo said: Émus, apes and APES!\n\nit is a\nzoo") ==
        "1[apes:2 zoo:1 émus:1] 2[] 3[] 4[zoo:1] ! f, line 2: documents without text, kept as empty ones: 1");
  CHECK(describe("the zoo\n", {.stop_words = "none"}) == "1[the:1 zoo:1]");
  const TempDir folder;
  const ReadOptions extra{.extra_stop_words = folder.write("extra", "Zoo")};
  CHECK(describe("the zoo apes\n", extra) == "1[apes:1]");
}

TEST_CASE("texts in memory give the corpus of a file, in any number of batches") {
  std::vector<std::string> texts{"The zoo said: Émus!", ""};
  std::string lines = texts[0] + "\n\n";
  for (int index = 0; index < 30'000; ++index)
    lines += texts.emplace_back(fmt::format("word{} and word{} again", index % 97, index % 89)) + '\n';
  const TempDir folder;
  const Corpus read = read_corpus(folder.write("f", lines), {.min_df = 1});
  texts[0] = "The zoo\nsaid:\r\nÉmus!";  // A line break ends no document here.
  const Corpus held = corpus_from_texts(texts, {.min_df = 1});
  CHECK((held.words == read.words && held.offsets == read.offsets && held.pairs == read.pairs));

  texts[20'000] = "caf\xe9";
  CHECK_FAILS(InputError, "input[20000]: \"caf\\xe9\" is not UTF-8", corpus_from_texts(texts));
  CHECK_FAILS(InputError, "delimiter does not apply", corpus_from_texts(texts, {.delimiter = ","}));
  CHECK_FAILS(InputError, "it has no text", corpus_from_texts({}));
}

TEST_CASE("documents without text are counted in a warning, unless a program gave them") {
  std::string warnings;
  const ReadOptions options{.warn = [&](const std::string& line) { warnings += line; }};
  CHECK(corpus_from_texts(std::vector<std::string>{"tea", ""}, options).documents() == 2);
  CHECK(warnings.empty());
  const TempDir folder;
  CHECK(read_corpus(folder.write("f", "tea\nit is\n \npot\n\n"), options).documents() == 5);
  CHECK_CONTAINS(warnings, "f, line 3: documents without text, kept as empty ones: 2");
}

TEST_CASE("frequency limits count documents, and are inclusive") {
  const char* const text = "rare rare pair usual\npair usual\nusual\nusual\n";
  CHECK(describe(text, {.min_df = 2, .max_df = 0.5}) == "1[pair:1] 2[pair:1] 3[] 4[]");
  CHECK(describe(text, {.min_df = 3, .max_df = 0.5}) ==
        "error: f: no word is left: min_df=3 drops 2 and max_df=0.5 drops 1; try min_df=1 and max_df=1.0");
  CHECK(describe(text, {.max_df = 50}) == "error: max_df is 50; it must be above 0 and at most 1");
  CHECK(describe("it is\n") ==
        "error: f: the corpus is empty: it has no word of two or more characters but stop words; try "
        "stop_words=none");
}

TEST_CASE("the default limits tighten as a corpus grows, and are recorded") {
  const TempDir folder;
  const auto kept = [&](std::size_t documents) {
    const std::string text = "single double fivefold common\ndouble fivefold\n" + repeat("fivefold\n", 3);
    const Corpus corpus = read_corpus(folder.write("f", text + repeat("common\n", documents - 5)));
    std::string result = fmt::format("{} {}", corpus.filter.min_df, corpus.filter.max_df);
    for (const std::string& word : corpus.words) result += ' ' + word;
    return result;
  };
  CHECK(kept(99) == "1 1 common double fivefold single");
  CHECK(kept(100) == "2 0.7 double fivefold");
  CHECK(kept(1000) == "5 0.7 fivefold");
}

TEST_CASE("prose is not taken for a table or for counts") {
  for (const char* text : {
           "Cats purr, dogs bark\nRain falls, rivers rise\nBanks lend, markets fall\n",
           "Yes, cats\nNo, dogs\nWell, birds\n",
           "\"Cats,\" she said\n\"Dogs,\" he said\n\"Birds,\" we said\n",
           "Cats cost 1,000 pounds\nDogs cost 2,500 pounds\nBirds cost 1,200 pounds\n",
           "Cats purr,\ndogs bark,\nbirds sing,\n",
           "\tCats purr\n\tDogs bark\n\tBirds sing\n",
           "2001\n12 monkeys\n10:30 train\n",
           "{cats} purr\n[dogs] bark\n#birds sing\n",
       }) {
    CHECK(describe(text) == describe(text, {.format = "lines"}));
    CHECK(describe(text).find(" 3[") != std::string::npos);
  }
}

TEST_CASE("a file with columns needs text_column, and the error lists them") {
  for (const char* text : {
           "id,text\na,cats purr\nb,dogs bark\n",
           "id, text\n1, cats purr\n2, dogs bark\n",
           "\"id\",\"text\"\n\"a\",\"cats purr\"\n",
           "id,text\na,cats, purr\nb,dogs bark\nc,birds sing\n",
           "Pets\n\nid;text\na;cats, purr\nb;dogs bark\n",
           "id\ttext\na\tcats purr\n",
           "{\"id\": 1, \"text\": \"cats\"}\n",
       }) {
    CHECK(describe(text) ==
          R"(error: f: has the columns "id", "text"; choose one with text_column, or give format=lines)");
  }
}

TEST_CASE("columns give the text, the names and what is kept") {
  const ReadOptions options{.text_column = "Text", .id_column = "1", .keep_columns = {"kind"}};
  const auto expected = [](int line) {
    return fmt::format(
        "a,kind=pet[cats:1 purr:1] b,kind=[] ! f, line {}: documents without text, kept as empty ones: 1",
        line);
  };
  CHECK(describe("id,kind,text\na,pet,\"cats,\npurr\"\nb,,\n", options) == expected(4));
  CHECK(describe(R"({"id": "a", "kind": "pet", "text": "cats\npurr"})"
                 "\n"
                 R"({"id": "b", "kind": null, "text": ""})",
                 options) == expected(2));
  CHECK(describe("a:cats\n", {.delimiter = ":", .header = false, .text_column = "2"}) == "1[cats:1]");
  CHECK(describe("id,body\n1,cats\n", options) ==
        R"(error: f: has no column "Text" for text_column; its columns are "id", "body")");
  CHECK(describe("text,text\ncats,dogs\n", options) ==
        R"(error: f: columns 1 and 2 are both called "Text"; give text_column a number)");
}

TEST_CASE("a file of stop words is Unicode, or has the encoding that was given for the corpus") {
  const TempDir folder;
  const std::string corpus = folder.write("f",
                                          "\xb3\xf3"
                                          "d\xbc tea\n");
  const auto without = [&](std::string_view words) {
    return describe_path(folder, corpus, {.encoding = "iso-8859-2", .stop_words = folder.write("s", words)});
  };
  CHECK(without("łódź") == "1[tea:1]");
  CHECK(without("\xb3\xf3"
                "d\xbc") ==
        "1[tea:1] ! s: read as iso-8859-2, like the main input; if that is wrong, save it as UTF-8");
  CHECK(without("# none\n") == "1[tea:1 łódź:1] ! s: has no stop words");
  CHECK(
      describe_path(folder, folder.write("f", "łódź tea"), {.stop_words = folder.write("s", "tea\n\xb3")}) ==
      "error: s, line 2: has the byte 0xb3, which is not UTF-8; save it as UTF-8");
}

TEST_CASE("a vocabulary has an encoding of its own, as stop words do") {
  const TempDir folder;
  const auto with = [&](std::string_view words, const char* encoding) {
    return describe_path(folder, folder.write("f", "1 0:2\n"),
                         {.encoding = encoding, .vocab = folder.write("v", words)});
  };
  CHECK(with("café", "windows-1252") == "1[café:2]");
  CHECK(with("caf\xe9", "windows-1252").starts_with("1[café:2] ! v: read as windows-1252"));
  CHECK(with("caf\xe9", "auto") ==
        "error: v, line 1: has the byte 0xe9, which is not UTF-8; save it as UTF-8");
}

TEST_CASE("each text file of a folder follows the rule for encodings, and binary ones are skipped") {
  const TempDir folder;
  folder.write("d/a", "tea\ncaf\xe9 \xe9");
  folder.write("d/b", "th\xe9");
  folder.write("d/c", repeat("\1\xff", 32));
  const auto read = [&](const char* encoding) {
    return describe_path(folder, folder.path("d"), {.encoding = encoding});
  };
  CHECK(read("auto").starts_with("error: d/a, line 2: has the byte 0xe9, which is not UTF-8"));
  CHECK(read("windows-1252") == "a[café:1 tea:1] b[thé:1] ! d/c: skipped: not text");
  CHECK_CONTAINS(read("utf-8"), "d/b, line 1: bytes that are not valid utf-8, replaced by U+FFFD");
  CHECK_CONTAINS(read("utf-8"), "d: bytes that were replaced, in all its files: 3");
}

TEST_CASE("a column's name matches in any case and Unicode form") {
  CHECK(describe("id,RE\u0301SUME\u0301\n1,tea\n", {.text_column = "résumé"}) == "1[tea:1]");
}

TEST_CASE("an option that cannot take effect is an error") {
  CHECK(describe("cats\n", {.vocab = "v"}) ==
        "error: f: vocab does not apply to raw text with a document on each line");
  CHECK(describe("cats\n", {.format = "xml"}) ==
        R"(error: format "xml" is unknown; use auto, lines, csv, tsv, xlsx, jsonl, uci, ldac or mm; )"
        "for a folder, text or images");
  const TempDir folder;
  CHECK(describe_path(folder, folder.path("absent")) ==
        "error: absent: cannot open: No such file or directory");
}

TEST_CASE("a folder's text files come in byte order, and the rest are reported") {
  const TempDir folder;
  for (const char* name : {"b.txt", "a/z.txt", "a-z.txt", "Z.txt", "a/README", "old/x.txt", ".git/config"}) {
    folder.write(std::string("d/") + name, "cats\ncats");
  }
  folder.write("d/empty.txt", "");
  folder.write("d/picture", std::string(64, '\1'));
  std::filesystem::create_directory_symlink(folder.path("d"), folder.path("d/loop"));
  CHECK(describe_path(folder, folder.path("d"),
                      {.exclude = {"READ*", "old/", "*.md", folder.path("d/b.t?t")}}) ==
        "Z.txt[cats:2] a-z.txt[cats:2] a/z.txt[cats:2] empty.txt[]"
        R"( ! d: exclude "*.md" matches nothing ! d/empty.txt: documents without text, kept as empty ones: 1)"
        " ! d/loop: skipped: a link to a folder"
        " ! d/.git: skipped: hidden ! d/picture: skipped: not text");
}

TEST_CASE("raw text gives one result on any number of threads") {
  std::string text;
  std::string expected;
  for (std::uint32_t line = 0; line < 50'000; ++line) {
    const std::uint32_t word = line * 7919 % 10'000;
    text += fmt::format("z{0} the a{1} z{0} once{2:x}\n", word, line / 10, line);
    expected += fmt::format(" {}[a{}:1 z{}:2]", line + 1, line / 10, word);
  }
  for (const unsigned threads : {1, 2, 5})
    CHECK((describe(text, {}, {.threads = threads}) == expected.substr(1)));
}

TEST_CASE("public tables of posts keep every row") {
  if (const auto path = data_file("posts/airline_tweets.csv.gz")) {
    const Corpus corpus = read_corpus(*path, {.text_column = "text", .keep_columns = {"airline_sentiment"}});
    const std::vector<std::string>& sentiments = corpus.kept_columns[0].values;
    CHECK(corpus.documents() == 14'640);
    CHECK(std::count(sentiments.begin(), sentiments.end(), "negative") == 9178);
  }
  if (const auto path = data_file("posts/lihkg_titles.csv.gz")) {
    CHECK(read_corpus(*path, {.text_column = "title"}).documents() == 62'904);
  }
}

}  // namespace
}  // namespace equirun::test
