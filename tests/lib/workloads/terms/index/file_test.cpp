#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "lib/data/store/spill.hpp"
#include "lib/workloads/terms/index/files.hpp"
#include "tests/lib/workloads/terms/index/fixtures.hpp"

namespace equirun::test {
namespace {

constexpr const char* stored_path = EQUIRUN_STORED_DIR "/term_index_v1.safetensors";

/// Writes the stored index again with a true checksum, but with one byte of a tensor changed.
std::string forge(const TempDir& folder, const std::string& name, std::size_t at, std::uint8_t value) {
  const std::string file = read_file(stored_path);
  const nlohmann::json header = nlohmann::json::parse(file.substr(8, file.find("]}}") + 3 - 8));
  const store::TensorFile tensors(stored_path, terms::index_format);
  store::TensorSet set{header.at("__metadata__")};
  for (const auto& [key, entry] : header.items()) {
    if (key != "__metadata__")
      set.tensors[key] = tensors.tensor(key, entry.at("dtype").get<std::string>(), 1);
  }
  std::span<const std::byte>& bytes = set.tensors.at(name).bytes;
  std::vector<std::byte> changed(bytes.begin(), bytes.end());
  changed.at(at) = std::byte{value};
  bytes = changed;
  store::write_tensors(folder.path("forged"), terms::index_format, set);
  return folder.path("forged");
}

TEST_CASE("an index stored in format version 1 opens whole, and can be updated") {
  const TermIndex index(stored_path);
  const IndexSummary& summary = index.summary();
  CHECK(summary.posts == 4);
  CHECK(summary.terms == 12);
  CHECK(summary.duplicates_removed == 1);
  CHECK(summary.columns == std::vector<std::string>{"board"});
  CHECK(summary.timezone == "Asia/Hong_Kong");
  CHECK(summary.digest == "577ac21bfabe0c1f77a95022265e71b2");
  CHECK(tokens_of(index, 0) == "tea in <new york> (new) (york) (a) tea*");
  const Post post = index.post(1);
  CHECK(post.id == "p3");
  CHECK(post.text == "電訊盈科好快");
  CHECK(post.columns == std::vector<std::string>{"phones"});
  CHECK(index.data().zone.format(post.time.value()) == "2019-02-03T08:00:00+08:00");
  CHECK_FALSE(index.post(2).time);
  CHECK(posts_with(index, {{index.data().words.find("tea").value()}}) == std::vector<std::size_t>{0, 3});

  const TempDir folder;
  const std::string more =
      folder.write("more", fmt::format("{}6,,a,電訊盈科好快\n7,,a,New York\n", table_header));
  CHECK(update_term_index(stored_path, more, folder.path("index")).duplicates_removed == 2);
  CHECK(tokens_of(TermIndex(folder.path("index")), 4) == "<new york> (new) (york)");
}

TEST_CASE("any altered byte, any cut, and another kind of file are refused") {
  const TempDir folder;
  const std::string whole = read_file(stored_path);
  for (std::size_t at = 0; at < whole.size(); at += 3) {
    CAPTURE(at);
    std::string altered = whole;
    altered[at] ^= 1;
    REQUIRE_THROWS_AS(TermIndex(folder.write("bad", altered)), InputError);
    REQUIRE_THROWS_AS(TermIndex(folder.write("bad", whole.substr(0, at))), InputError);
  }
  CHECK_FAILS(InputError, "its checksum does not match",
              TermIndex(folder.write("bad", whole.substr(0, whole.size() - 1) + '!')));
  CHECK_FAILS(InputError, "holds \"equirun topic model\"",
              TermIndex(EQUIRUN_STORED_DIR "/topic_model_v1.safetensors"));
  CHECK_FAILS(InputError, "not a regular file", TermIndex(folder.path()));
  store::write_tensors(folder.path("newer"), {terms::index_format.name, 2, true}, {});
  CHECK_FAILS(InputError, "format version 2", TermIndex(folder.path("newer")));
}

TEST_CASE("a true checksum does not let an offset or an id lead outside its array") {
  const TempDir folder;
  for (const char* name :
       {"tokens", "post_starts", "word_posts", "words.starts", "texts.starts", "ids.starts", "column_0.codes",
        "postings.segment_starts", "postings.segment_blocks", "postings.block_starts"}) {
    CHECK_FAILS(InputError, fmt::format("'{}' does not fit", name), TermIndex(forge(folder, name, 1, 0xff)));
  }
  const TermIndex index(forge(folder, "postings.first_keys", 1, 0x7f));
  CHECK(posts_with(index, {{0, 1, 2}}).empty());
}

TEST_CASE("damage in any block of a large file is found") {
  const TempDir folder;
  const std::vector<std::byte> bytes(2 * store::block_bytes + 5, std::byte{7});
  const store::FileFormat format{"blocks", 1, true};
  store::write_tensors(folder.path("file"), format, {.tensors = {{"bytes", {"U8", {bytes.size()}, bytes}}}},
                       3);
  CHECK(std::ranges::equal(store::TensorFile(folder.path("file"), format).tensor("bytes", "U8", 1).bytes,
                           bytes));
  for (const std::size_t back : {std::size_t{1}, store::block_bytes, bytes.size()}) {
    std::string altered = read_file(folder.path("file"));
    altered[altered.size() - back] ^= 1;
    CHECK_FAILS(InputError, "checksum", store::TensorFile(folder.write("bad", altered), format));
  }
}

TEST_CASE("a spill reads the same from memory and from disk, and its files have no names") {
  const TempDir folder;
  store::SpillArea area(folder.path());
  store::Spill<std::uint32_t> spill(area);
  std::vector<std::uint32_t> all;
  for (int round = 0; round < 4; ++round) {
    std::vector<std::uint32_t> more(300'007);
    std::iota(more.begin(), more.end(), all.size());
    spill.append(more);
    all.insert(all.end(), more.begin(), more.end());
    if (round == 2) area.move_to_disk();
    std::vector<std::uint32_t> found(all.size() - 5);
    spill.read(5, found);
    CHECK(std::equal(found.begin(), found.end(), all.begin() + 5));
    CHECK((area.memory_bytes() == 0) == (round >= 2));
  }
  CHECK(std::filesystem::is_empty(folder.path()));
}

}  // namespace
}  // namespace equirun::test
