#include <unistd.h>
#include <zstd.h>

#include <array>
#include <future>
#include <optional>
#include <thread>

#include "tests/lib/data/table/tables.hpp"

namespace equirun::test {
namespace {

/// A pipe whose writer stays open, like a program that waits for an answer.
struct PipedTables : Tables {
  PipedTables() { REQUIRE(pipe(ends.data()) == 0); }
  PipedTables(const PipedTables&) = delete;
  ~PipedTables() {
    finish();
    close(ends[0]);
  }

  [[nodiscard]] std::string path() const { return fmt::format("/dev/fd/{}", ends[0]); }
  void send(std::string_view bytes) {
    CHECK(write(ends[1], bytes.data(), bytes.size()) == std::ssize(bytes));
  }
  void finish() {
    if (ends[1] >= 0) close(std::exchange(ends[1], -1));
  }

  /// Sends `bytes` and gives the rows of one read, which must not wait for more.
  std::string answer(std::string_view bytes) {
    send(bytes);
    std::future<std::string> reply = std::async(std::launch::async, [&] {
      return outcome(folder, [&] {
        if (!reader) reader.emplace(path(), format, schema, Use::predict);
        return reader->read(rows, 5'000) ? rows_text(rows, reader->schema()) : "end";
      });
    });
    if (reply.wait_for(std::chrono::seconds(20)) == std::future_status::ready) return reply.get();
    finish();
    return "kept waiting";
  }

  std::array<int, 2> ends{};
  std::optional<TableReader> reader;
};

std::string zstd_frame(std::string_view text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  return packed;
}

TEST_CASE("each row of a pipe is handed out as soon as it has come") {
  using namespace std::string_literals;
  const std::array<std::string, 2> dialogues[] = {
      {"1,2,é\n", "3,4,é\n"},
      {"A title\ny;x;t\r\n2;1,0;é\r\n", "4;3;é\r\n"},
      {"1 2 é\n", "3 4 é\n"},
      {"\xff\xfe"
       "1\0,\0"
       "2\0,\0\xe9\0\n\0"s,
       "3\0,\0"
       "4\0,\0\xe9\0\n\0"s},
      {"é 1:1 2:2\n", "é 1:3 2:4\n"},
      {"@relation r\n@attribute x real\n@attribute y real\n@attribute t {é}\n@data\n1,2,é\n", "3,4,é\n"},
      {zstd_frame("1,2,é\n"), zstd_frame("3,4,é\n")},
  };
  for (const auto& lines : dialogues) {
    INFO(lines[0]);
    PipedTables tables;
    tables.fit("x,y,t\n1,2,é\n3,5,b\n");
    CHECK(tables.answer(lines[0]) == "1 2>é");
    CHECK(tables.answer(lines[1]) == "3 4>é");
    tables.finish();
    CHECK_FALSE(tables.reader->read(tables.rows, 1));
  }
}

TEST_CASE_FIXTURE(PipedTables, "neither half a row nor a bad one holds back those before it") {
  fit("1,a\n3,b\n");
  CHECK(answer("5\n") == "5>?");
  CHECK(answer("6\n7\n\"8") == "6>?; 7>?");
  CHECK(answer("\"\nnine\n") == "8>?");
  CHECK_CONTAINS(answer(""), "line 5: column 1 has \"nine\"");
}

TEST_CASE_FIXTURE(PipedTables, "the rows before a byte that is not UTF-8 are handed out") {
  fit("1,a\n3,b\n");
  CHECK(answer("5,a\n6,b\n7,\xe9\n") == "5>a; 6>b");
  CHECK_CONTAINS(answer(""), "line 3: has the byte 0xe9, which is not UTF-8");
}

TEST_CASE_FIXTURE(PipedTables, "learning from a pipe waits for a thousand rows, and then for none") {
  send("x,t\n" + repeat("1,a\n3,a\n", 500));
  reader.emplace(path(), format, TableRoles{});
  CHECK(reader->schema().feature_scalings()[0].mean == doctest::Approx(2));
  CHECK(reader->schema().scaled_rows == 1'000);
  CHECK(answer("").ends_with("1>a; 3>a"));
  CHECK(rows.size() == 1'000);
  CHECK(answer("100,b\n") == "100>b");
}

TEST_CASE_FIXTURE(PipedTables, "a pipe that brings a byte at a time gives what the file does") {
  const std::string text = "x;c;t\r\n0,1;\"na\xefve\r\nword\";a\r\n0,7;caf\xe9;b\r\n2,5;caf\xe9;a";
  format.encoding = "windows-1252";
  REQUIRE(fit(text).ends_with(">a"));
  const std::jthread writer([&] {
    for (const char& byte : text) {
      send({&byte, 1});
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    finish();
  });
  reader.emplace(path(), format, TableRoles{});
  CHECK(same_examples(reader->read_rest(), rows));
  CHECK(reader->schema() == schema);
}

}  // namespace
}  // namespace equirun::test
