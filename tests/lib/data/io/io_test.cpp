#include <doctest/doctest.h>
#include <isa-l/igzip_lib.h>
#include <unistd.h>
#include <zstd.h>

#include <array>
#include <memory>

#include "lib/data/io/pipeline.hpp"
#include "lib/data/io/records.hpp"
#include "lib/data/io/table_layout.hpp"
#include "tests/lib/data/io/messages.hpp"

namespace equirun::test {
namespace {

using namespace std::string_literals;

std::string gzip(std::string text) {
  std::string packed(2 * text.size() + 1024, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->next_in = reinterpret_cast<std::uint8_t*>(text.data());
  stream->avail_in = static_cast<std::uint32_t>(text.size());
  stream->next_out = reinterpret_cast<std::uint8_t*>(packed.data());
  stream->avail_out = static_cast<std::uint32_t>(packed.size());
  REQUIRE(isal_deflate_stateless(stream.get()) == COMP_OK);
  return packed.substr(0, stream->total_out);
}

/// With an extra field in the header, where dictzip keeps its index.
std::string dictzip(const std::string& text, std::uint16_t extra_bytes) {
  std::string packed = gzip(text);
  packed[3] |= 4;
  const std::string size{static_cast<char>(extra_bytes), static_cast<char>(extra_bytes >> 8)};
  return packed.insert(10, size + std::string(extra_bytes, 'x'));
}

std::string zstd(const std::string& text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  return packed;
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

std::string listed(const io::Warnings& warnings, const TempDir& folder) {
  std::string text;
  warnings.report([&](const std::string& line) { text += " ! " + without_folder(line, folder); });
  return text;
}

/// The text of a file that holds `bytes` and then the warnings, or the error.
std::string decoded(std::string_view bytes, const std::string& encoding = "auto") {
  const TempDir folder;
  return outcome(folder, [&] {
    io::Warnings warnings;
    const std::string text = io::TextFile(folder.write("f", bytes), {encoding}, warnings).contents();
    return text + listed(warnings, folder);
  });
}

/// The columns, each record as "line:a|b" and the warnings, or the error.
template <class Open>
std::string records(std::string_view bytes, Open open) {
  const TempDir folder;
  return outcome(folder, [&] {
    io::Warnings warnings;
    const auto reader = open(io::TextFile(folder.write("f", bytes), {}, warnings));
    for (std::size_t column = 0; column < reader->columns().size(); ++column) reader->select(column);
    std::string text = reader->column_list();
    io::run_pipeline<io::RecordBatch>(
        3, [&](auto& batch) { return reader->read(batch); }, [&](auto& batch) { reader->parse(batch); },
        [&](const io::RecordBatch& batch) {
          for (std::size_t record = 0; record < batch.size(); ++record) {
            text += fmt::format(" {}:", batch.places[record].line);
            for (const std::string_view field : batch[record]) (text += field) += '|';
            text.pop_back();
          }
        });
    return text + listed(warnings, folder);
  });
}

std::string table(std::string_view bytes, const io::TableOptions& options = {.known_column = "b"}) {
  return records(bytes, [&](io::TextFile file) { return io::open_delimited(std::move(file), options); });
}

std::string json(std::string_view bytes) {
  return records(bytes, io::open_json_lines);
}

TEST_CASE("gzip and zstd are read through every member and frame") {
  std::string text;
  for (int line = 0; line < 60'000; ++line) text += fmt::format("line {}\n", line * 7919 % 100'003);
  CHECK((decoded(gzip(text) + gzip("") + gzip("end") + "\0\0\0"s) == text + "end"));
  CHECK((decoded(zstd(text) + zstd("") + zstd("end")) == text + "end"));
  CHECK(decoded("\x50\x2a\x4d\x18\2\0\0\0ab"s + zstd("skipped to here")) == "skipped to here");
  // The second member's header and the first one's trailer cross the end of a piece at each of their bytes.
  for (std::uint16_t extra = 65'480; extra < 65'530; ++extra) {
    CHECK(decoded(dictzip("one ", extra) + dictzip("two", 9)) == "one two");
  }
}

TEST_CASE("compressed data that is cut short or damaged is an error") {
  const std::string packed = gzip(repeat("some text\n", 20));
  for (std::size_t size = 2; size < packed.size(); ++size) {
    CHECK(decoded(packed.substr(0, size)) == "error: f: the gzip data ends early; the file is truncated");
  }
  const std::string frame = zstd(repeat("some text\n", 20));
  for (std::size_t size = 4; size < frame.size(); ++size) {
    CHECK(decoded(frame.substr(0, size)) == "error: f: the zstd data ends early; the file is truncated");
  }
  std::string wrong_checksum = packed;
  wrong_checksum[packed.size() - 6] ^= 1;
  CHECK(decoded(wrong_checksum) == "error: f: the gzip data is damaged");
  CHECK(decoded(packed + "more") == "error: f: other bytes follow the end of the gzip data");
}

TEST_CASE("archives and binary files are refused") {
  const std::string tar = std::string(512, '\0').replace(257, 5, "ustar");
  CHECK(decoded(tar) == "error: f: is a tar archive; unpack it first");
  CHECK(decoded(gzip(tar)) == "error: f: is a tar archive; unpack it first");
  CHECK(decoded("PK\3\4 notes.txt") == "error: f: is a zip archive; unpack it first");
  CHECK(decoded("PK\3\4 xl/workbook.xml") ==
        "error: f: is an xlsx workbook, but text is needed here; save the sheet as CSV first");
  CHECK(decoded("\1\0\0\0\2\0\0\0"s) == "error: f: holds binary data; if it is text, give its encoding");
  CHECK(decoded(std::string(256, ' ') + "mustard") == std::string(256, ' ') + "mustard");
}

TEST_CASE("a byte-order mark decides the encoding, and else the option") {
  CHECK(decoded("\ufeffcafé") == "café");
  CHECK(decoded("\ufeffcafé", "windows-1252") == "café");
  CHECK(decoded(utf16(u"\ufeffcafé 😀\r\n", false)) == "café 😀\n");
  CHECK(decoded(utf16(u"\ufeffcafé", true), "latin1") == "café");
  CHECK(decoded(utf16(u"no mark é", true), "utf_16_be") == "no mark é");
  CHECK(decoded("na\xefve, they\x92re", "windows-1252") == "naïve, they’re");
  CHECK(decoded("caf\xe9", "latin-1") == "café");
  CHECK(decoded("\xc4\xbf\xc2\xbc", "gb18030") == "目录");
  CHECK(decoded("\xc4\xbf\xc2\xbc") == "Ŀ¼");
  CHECK(decoded("a", "klingon") ==
        R"(error: f: the encoding "klingon" is unknown; give encoding a name from iconv -l)");
}

TEST_CASE("with neither, a file that is not UTF-8 is refused at its line") {
  const auto refusal = [](std::size_t line, const char* byte) {
    return fmt::format(
        "error: f, line {}: has the byte {}, which is not UTF-8; give the input's encoding, such as "
        "encoding=windows-1252 for Western European text (iconv -l lists the others), or encoding=utf-8 to "
        "replace stray bytes",
        line, byte);
  };
  CHECK(decoded("na\xefve") == refusal(1, "0xef"));
  CHECK(decoded("é é\r\nbad \xff\r\n") == refusal(2, "0xff"));
  CHECK(decoded("a\rb\r\xe9t\xe9") == refusal(3, "0xe9"));
  CHECK(decoded("cut short \xe2\x82") == refusal(1, "0xe2"));
  CHECK(decoded(gzip(repeat("plain\n", 100'000) + "caf\xe9!")) == refusal(100'001, "0xe9"));
  for (const bool big_endian : {false, true}) {
    CHECK(decoded(utf16(u"no mark", big_endian)) ==
          "error: f, line 1: has zero bytes, as UTF-16 does, but no byte-order mark; give its encoding, such "
          "as encoding=" +
              std::string(big_endian ? "utf-16be" : "utf-16le"));
  }
}

TEST_CASE("in an encoding that is named, invalid bytes are replaced and counted") {
  CHECK(decoded("é\nbad \xff\xff\n\xfe", "utf-8") ==
        "é\nbad \ufffd\ufffd\n\ufffd ! f, line 2: bytes that are not valid utf-8, replaced by U+FFFD: 3");
  CHECK(decoded("\ufeffé\xff") ==
        "é\ufffd ! f, line 1: bytes that are not valid UTF-8, replaced by U+FFFD: 1");
  CHECK(decoded(repeat("plain \x81\n", 50'000), "windows-1252")
            .ends_with("! f, line 1: bytes that are not valid windows-1252, replaced by U+FFFD: 50000"));
}

TEST_CASE("the marks of joined files are dropped, wherever a piece ends") {
  CHECK(decoded("\ufeff\ufeffa\r\r\n\ufeffb\ufeff\x1a\n\x1a") == "a\nb\ufeff\x1a\n");
  for (std::size_t before = io::Stream::piece_bytes - 6; before <= io::Stream::piece_bytes; ++before) {
    const std::string padding(before, 'x');
    CHECK((decoded(padding + "\r\r\n\ufeffz") == padding + "\nz"));
  }
}

TEST_CASE("line ends become LF, and pieces split neither them nor characters") {
  CHECK(decoded("a\r\nb\r\n") == "a\nb\n");
  CHECK(decoded("a\rb\r") == "a\nb\n");
  CHECK(decoded("a\nb\rc\n") == "a\nb\rc\n");
  for (std::size_t before = io::Stream::piece_bytes - 6; before <= io::Stream::piece_bytes; ++before) {
    const std::string padding(before, 'x');
    CHECK((decoded(padding + "😀\r\nz") == padding + "😀\nz"));
    CHECK((decoded(utf16(u"\ufeff" + std::u16string(before, u'x') + u"😀\r\nz", false)) == padding + "😀\nz"));
  }
}

TEST_CASE("a dash is standard input") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const std::string packed = gzip("piped");
  REQUIRE(write(ends[1], packed.data(), packed.size()) == static_cast<ssize_t>(packed.size()));
  close(ends[1]);
  const int saved = dup(STDIN_FILENO);
  dup2(ends[0], STDIN_FILENO);
  io::Warnings warnings;
  CHECK(io::read_text("-", "auto", warnings) == "piped");
  dup2(saved, STDIN_FILENO);
  close(saved);
  close(ends[0]);
}

TEST_CASE("values in messages are short, and cannot steer a terminal") {
  CHECK(io::excerpt("a\n\x1b[2J\xff é") == R"("a\x0a\x1b[2J\xff é")");
  CHECK(io::excerpt("x" + repeat("é", 100)) == "\"x" + repeat("é", 23) + "...\"");
}

TEST_CASE("the pipeline merges in order and throws the earliest failure") {
  for (const unsigned threads : {1, 2, 7}) {
    int next = 0;
    int merged = 0;
    bool in_order = true;
    const auto read = [&](int& batch) {
      require(next < 52, "read {}", next);
      batch = next++;
      return true;
    };
    const auto parse = [](int batch) { require(batch < 50, "parse {}", batch); };
    const auto merge = [&](int batch) { in_order &= batch == merged++; };
    CHECK_THROWS_WITH(io::run_pipeline<int>(threads, read, parse, merge), "parse 50");
    CHECK(in_order);
    CHECK(merged == 50);
  }
}

TEST_CASE("delimited records are read as people save them") {
  CHECK(table("a,b\n1,\"x, \"\"y\"\"\nz\"\n2,5\" disk") == "\"a\", \"b\" 2:1|x, \"y\"\nz 4:2|5\" disk");
  CHECK(table("a;b\r\n1,5;x, y\r\n") == R"("a", "b" 2:1,5|x, y)");
  CHECK(table(" a , b \n 1 , \"x\" ,\n") == R"("a", "b" 2:1|x)");
  CHECK(table("a\tb\n1\t\"so\" she said\n2\t\"open\n3\tshut\"\n") ==
        R"("a", "b" 2:1|"so" she said 3:2|"open 4:3|shut")");
  CHECK(table("b\nx\n\"\"\n") == R"("b" 2:x 3:)");
  CHECK(table("sep=|\na|b\n1|x,y\n") == R"("a", "b" 3:1|x,y ! f, line 1: skipped "sep=|", above the table)");
  CHECK(
      table("a,b\n\n1,x\n,\na,b\n2,y\n") ==
      R"("a", "b" 3:1|x 6:2|y ! f, line 4: skipped a blank row ! f, line 5: skipped a repeat of the header)");
  for (const io::TableOptions& options : {io::TableOptions{.known_column = "b"}, io::TableOptions{}}) {
    CHECK(table("Sales,\n\na,b\n1,x\n2,y\n", options) ==
          R"("a", "b" 4:1|x 5:2|y ! f, line 1: skipped "Sales", above the table)");
  }
}

TEST_CASE("in a table of text, a row that starts like a comment is data") {
  CHECK(table("b\n# 1 fan\n// x\nb\n") == R"("b" 2:# 1 fan 3:// x 4:b)");
  CHECK(table("# 1 fan,5\nx,6\n", {.header = false}) == R"("1", "2" 1:# 1 fan|5 2:x|6)");
}

TEST_CASE("a header is recognised, or guessed with a warning") {
  CHECK(table("a,b\n1,x\n", {}) == R"("a", "b" 2:1|x)");
  CHECK(table("a,b\n1,x\n", {.header = false}) == R"("1", "2" 1:a|b 2:1|x)");
  CHECK(table("a,b\nc,d\n", {}) ==
        R"("a", "b" 2:c|d ! f, line 1: taken as a header; if it is data, give header=no)");
  CHECK(table("1,x\n2,y\n", {}) ==
        R"("1", "2" 1:1|x 2:2|y ! f, line 1: taken as data; if it is a header, give header=yes)");
}

TEST_CASE("a broken record is named by its line") {
  CHECK(
      table("a,b\n1,x\n2,y,z\n3,w\n") ==
      R"(error: f, line 3: has 3 fields where the table has 2, the last being "z"; check the quotes and delimiter)");
  CHECK(table("a,b\n1,\"x\ny\"\n2\n") ==
        R"(error: f, line 4: has only 1 of the table's 2 fields, the last being "2")");
  CHECK(
      table("a,b\n1,\"cut sho") ==
      R"(error: f, line 2: the field ""cut sho" opens a quote that does not close at its end; a quote inside quotes is doubled)");
}

TEST_CASE("chunks never end inside quotes") {
  const std::string huge = repeat("long\n", io::TextFile::chunk_bytes / 4) + "end";
  std::string bytes = "a,b\n";
  std::string expected = R"("a", "b")";
  for (int record = 0; record < 40'000; ++record) {
    bytes += fmt::format("{}\",\"\"\"\n,\"\"\n{}\"\n", record, record);
    expected += fmt::format(" {}:{}\"|\"\n,\"\n{}", 2 + 3 * record, record, record);
  }
  CHECK((table(bytes + "x,\"" + huge + '"') == expected + " 120002:x|" + huge));
}

TEST_CASE("JSON Lines give their keys as columns") {
  CHECK(json(R"({"id": 7, "a/b": "caf\u00e9", "user": {"name": "Al"}, "tags": ["x", 1.5]})"
             "\n\n"
             R"({"tags": null, "id": "k", "a/b": true})") ==
        R"("id", "a/b", "user.name", "tags" 1:7|café|Al|x 1.5 3:k|true|| )"
        R"(! f, line 3: has no "user.name", which is taken as empty)");
  CHECK(json("{\"a\": 1}\n{\"a\": \n")
            .starts_with(R"(error: f, line 2: "{"a":" is not a JSON object on one line)"));
  CHECK(
      json("[{}]") ==
      R"x(error: f, line 1: "[{}]" is not a JSON object on one line (jq -c '.[]' turns an array into JSON Lines))x");
}

}  // namespace
}  // namespace equirun::test
