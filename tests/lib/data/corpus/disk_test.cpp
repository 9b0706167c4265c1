#include <doctest/doctest.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <numeric>

#include "lib/base/host_memory.hpp"
#include "tests/lib/data/corpus/describe.hpp"

namespace equirun::test {
namespace {

/// How much of the mapping that holds `address` is in the process's memory.
std::size_t resident_kib(const void* address) {
  std::ifstream mappings("/proc/self/smaps");
  const std::string start = fmt::format("{:x}-", reinterpret_cast<std::uintptr_t>(address));
  std::string word;
  while (mappings >> word && !word.starts_with(start)) continue;
  while (mappings >> word && word != "Rss:") continue;
  return mappings >> word ? std::stoul(word) : SIZE_MAX;
}

TEST_CASE("an array keeps its values as it grows, moves to disk and shrinks") {
  const TempDir folder;
  std::vector<std::uint32_t> values(1'500'000);
  std::iota(values.begin(), values.end(), 1);
  for (const std::size_t most : {0, 100, 700'000, 1'500'000}) {
    HostArray<std::uint32_t> array;
    array.spill_beyond(most, folder.path());
    for (std::size_t count = 1; array.size() < values.size(); count *= 3)
      array.append(&values[array.size()], std::min(count, values.size() - array.size()));
    CHECK(array.on_disk() == (most < values.size()));
    const HostArray<std::uint32_t> copy = array;
    array.resize(5);
    array.resize(values.size());
    CHECK(std::accumulate(array.begin(), array.end(), std::uint64_t{0}) == 15);
    CHECK(copy.on_disk() == array.on_disk());
    CHECK(std::ranges::equal(copy, values));
  }
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("every reader gives the same corpus on disk, and leaves it out of memory") {
  constexpr std::uint32_t documents = 6000;
  constexpr std::uint32_t entries = 100 * documents;
  std::string text;
  std::string ldac;
  std::string uci = fmt::format("{} 1000 {}\n", documents + 2, entries);
  for (std::uint32_t entry = 0; entry < entries; ++entry) {
    const std::uint32_t word = entry * 7 % 997;
    text += fmt::format("w{}{}", word, entry % 100 == 99 ? '\n' : ' ');
    ldac += fmt::format("{}{}:{}{}", entry % 100 == 0 ? "100 " : "", word, entry % 20,
                        entry % 100 == 99 ? '\n' : ' ');
    // The first half is in order.
    uci +=
        fmt::format("{} {} 1\n", 1 + (entry < entries / 2 ? entry / 100 : entry * 31 % documents), word + 1);
  }
  const TempDir folder;
  for (const std::string& bytes : {text, ldac, uci}) {
    const std::string path = folder.write("f", bytes);
    const Corpus in_memory = read_corpus(path);
    const Corpus on_disk = read_corpus(path, {}, {.host_memory = 1 << 20, .scratch = folder.path()});
    on_disk.validate();
    CHECK(on_disk.tokens() == in_memory.tokens());
    CHECK(resident_kib(on_disk.pairs.data()) == 0);
    CHECK((on_disk.pairs.on_disk() && !in_memory.pairs.on_disk()));
    CHECK((on_disk.offsets == in_memory.offsets));
    CHECK((on_disk.pairs == in_memory.pairs));
    CHECK(resident_kib(on_disk.pairs.data()) > 0);
  }
}

TEST_CASE("a scratch folder that is missing or full is named") {
  const TempDir folder;
  const std::string path = folder.write("f", "2 0:1 1:1\n");
  CHECK(describe_path(folder, path, {}, {.scratch = folder.path("absent")}) ==
        "error: cannot keep a temporary file in absent: No such file or directory; scratch names another "
        "folder");

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1 << 20, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  CHECK_THROWS_WITH_AS(read_corpus(path, {}, {.host_memory = 1, .scratch = folder.path()}),
                       doctest::Contains("cannot grow a temporary file in"), SystemError);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
}

TEST_CASE("a control group's limit on memory is the least on its path") {
  const TempDir folder;
  folder.write("a/b/memory.max", "max\n");
  folder.write("a/memory.max", "3000\n");
  folder.write("memory/memory.limit_in_bytes", "2000\n");
  const auto limit = [&](std::string_view groups) {
    return control_group_memory_bytes(folder.write("groups", groups), folder.path());
  };
  CHECK(limit("0::/a/b\n") == 3000);
  CHECK(limit("5:cpu:/a\n4:memory:/host/path\n0::/a\n") == 2000);
  CHECK(limit("5:cpu:/a\n0::/\n") == UINT64_MAX);
}

}  // namespace
}  // namespace equirun::test
