// Decompression, encodings, the choice of format, delimited text, JSON Lines, counts and vocabularies.
#include <zstd.h>

#include <array>
#include <equirun/read_corpus.hpp>

#include "tests/fuzz/target.hpp"

namespace equirun::fuzz {
namespace {

using namespace std::string_view_literals;

void read_documents(std::string_view input, ReadOptions options) {
  options.stop_words = "none";
  options.keep_previews = true;
  options.warn = [](const std::string& /*line*/) {};
  const Corpus corpus =
      read_corpus(scratch_file("corpus", input), options, {.threads = 1, .host_memory = 16 << 20});
  must_pass([&] { corpus.validate(); });
  for (const std::string& preview : corpus.previews) expect(preview.size() <= 4 * 241, "a preview is short");
}

void read_any_bytes(std::string_view input) {
  constexpr std::array encodings{"auto", "gb18030", "utf-16le", "cp1258", "utf-8"};
  const ReadOptions options{.format = take_choice(input, 2) == 0 ? "auto" : "lines",
                            .encoding = encodings[take_choice(input, encodings.size())],
                            .phrases = take_choice(input, 2) == 1};
  read_documents(input, options);
}

void read_records(std::string_view input, const char* format) {
  ReadOptions options{.format = format, .text_column = "text"};
  if (take_choice(input, 2) == 1) options.keep_columns = {options.id_column = "1"};
  read_documents(input, options);
}

void read_counts(std::string_view input, const char* format) {
  ReadOptions options{.format = format};
  if (take_choice(input, 2) == 1) options.vocab = scratch_file("vocab", take_part(input));
  read_documents(input, options);
}

void read_delimited(std::string_view input) {
  constexpr std::array formats{"auto", "csv", "tsv"};
  const char* const format = formats[take_choice(input, formats.size())];
  read_records(input, format);
}

void read_coordinates(std::string_view input) {
  const char* const format = take_choice(input, 2) == 0 ? "uci" : "mm";
  read_counts(input, format);
}

std::string zstd_frame(std::string_view text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  return packed;
}

Seeds encoded_seeds() {
  // "tea pot\n" as one stored block, after a name in the header.
  const std::string gzip(
      "\x1f\x8b\x08\x08\0\0\0\0\0\x03t\0\x01\x08\0\xf7\xfftea pot\n\xd7\xa9\xed\x15\x08\0\0\0"sv);
  std::string phrases;
  for (int line = 0; line < 12; ++line) phrases += fmt::format("green tea pot, cup{} mug{}\n", line, line);
  return {
      seed({0, 0, 0}, {"green tea\r\n\r\nblack <b>coffee</b>\r\n"}),
      seed({1, 0, 1}, {phrases}),
      seed({0, 0, 0}, {gzip + gzip}),
      seed({0, 0, 0}, {zstd_frame("green tea\r") + zstd_frame("black tea\r")}),
      seed({0, 0, 0}, {"\xff\xfet\0e\0a\0\n\0p\0o\0t\0"sv}),
      seed({0, 2, 0}, {"t\0e\0a\0\n\0p\0o\0t\0"sv}),
      seed({0, 3, 0}, {"caf\xe9 cr\xe8me \x93tea\x94\n"}),
      seed({0, 4, 0}, {"green \xd6 tea\n"}),
      seed({1, 1, 0}, {"\xd6\xd0\xce\xc4\x81\x30\x89\x38\n"}),
  };
}

Seeds delimited_seeds() {
  return {seed({0, 1},
               {"Posts\n\nid,text,likes\n1,\"tea, \"\"hot\"\"\nplease\",3\n2, coffee ,4\nid,text,likes\n"}),
          seed({0, 0}, {"sep=;\ntext;score\ngreen tea;1,5\n;\nblack tea;2\n"}),
          seed({2, 0}, {"id\ttext\n1\t\"odd tea\n2\tcoffee\n"})};
}

Seeds json_lines_seeds() {
  return {seed({1}, {R"({"id":1,"text":"t\u00e9a","user":{"a/b":null}})"
                     "\n"
                     R"({"text":["hot",2.5,{"a":1}]})"})};
}

Seeds coordinate_seeds() {
  return {seed({0, 0}, {"% note\n3\n4\n4\n1 1 2\n3 4 1.0\n2 2 1e1\n1 1 1\n"}),
          seed({0, 1}, {"tea\npot\ntea\n", "2 3 2\n1 3 2\n2 1 7\n"}),
          seed({1, 0}, {"%%MatrixMarket matrix coordinate real general\n%\n2 3 2\n1 1 1.0\n2 3 4\n"}),
          seed({1, 0}, {"%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n"})};
}

Seeds ldac_seeds() {
  return {seed({0}, {"2 0:1 5:2\n0\n1 3:4\n"}), seed({1}, {"tea\n\npot\n", "2 2:1 0:2\n"})};
}

}  // namespace

Targets corpus_targets() {
  constexpr std::string_view numbers =
      "%%MatrixMarket integer symmetric pattern 4294967295 999999999 1e9 -1 0.5";
  return {
      {"encodings", read_any_bytes, encoded_seeds,
       "\xef\xbb\xbf \xff\xfe \xfe\xff \x1f\x8b\x08 \x28\xb5\x2f\xfd \x50\x2a\x4d\x18 PK\3\4 %PDF- \r\n "
       "\x1a"},
      {"delimited", read_delimited, delimited_seeds, "\r\n \"\" sep= text Total # ;; |"},
      {"json_lines", [](std::string_view input) { read_records(input, "jsonl"); }, json_lines_seeds,
       "{\"text\": [{ null true \\ud800 \\n ~1 1e999"},
      {"coordinates", read_coordinates, coordinate_seeds, numbers},
      {"ldac", [](std::string_view input) { read_counts(input, "ldac"); }, ldac_seeds, numbers},
  };
}

}  // namespace equirun::fuzz
