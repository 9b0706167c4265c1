// The fuzzers' targets without a fuzzer: each seed, and a fixed series of blind changes to it.
#include <doctest/doctest.h>

#include <cstdlib>
#include <random>

#include "lib/base/diagnostics.hpp"
#include "tests/fuzz/target.hpp"

namespace equirun::fuzz {
namespace {

void mutate(std::string& input, const std::vector<std::string>& words, std::mt19937& random) {
  const std::size_t at = random() % (input.size() + 1);
  const std::size_t length = 1 + random() % 8;
  const std::string& word = words[random() % words.size()];
  switch (random() % 8) {
    case 0:
      input.resize(at);
      break;
    case 1:
      input.erase(at, length);
      break;
    case 2:
      input.insert(at, input.substr(random() % (input.size() + 1), 4 * length));
      break;
    case 3:
      input.insert(at, word);
      break;
    case 4:
      input.replace(at, word.size(), word);
      break;
    case 5:
      input.replace(at, 1, 1, static_cast<char>('0' + random() % 10));
      break;
    default:
      input.replace(at, 1, 1, static_cast<char>(random()));
  }
}

TEST_CASE("every seed is accepted, and changed ones are accepted or refused in plain words") {
  const int rounds = std::getenv("EQUIRUN_TEST_FULL") != nullptr ? 30'000 : 300;
  for (const Target& target : all_targets()) {
    INFO(std::string(target.name));
    const std::vector<std::string> seeds = target.seeds();
    for (const std::string& input : seeds) CHECK_MESSAGE(target.accepts(input), io::printable(input));
    const std::vector<std::string> words = keywords(target);
    std::mt19937 random(1);
    int accepted = 0;
    for (int round = 0; round < rounds; ++round) {
      const std::string& original = seeds[round % seeds.size()];
      std::string input = original;
      for (auto changes = 1 + random() % 3; changes > 0; --changes) mutate(input, words, random);
      while (input == original) mutate(input, words, random);
      INFO(io::printable(input));
      REQUIRE_NOTHROW(accepted += target.accepts(input) ? 1 : 0);
    }
    CHECK(accepted > 0);
    if (target.name != "markup") CHECK(accepted < rounds);  // Any bytes are text.
  }
}

}  // namespace
}  // namespace equirun::fuzz
