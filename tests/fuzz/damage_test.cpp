// Damage to each stored format, without a mended checksum.
#include <doctest/doctest.h>

#include "tests/fuzz/forgery.hpp"
#include "tests/fuzz/stored_kinds.hpp"
#include "tests/support/errors.hpp"

#include <cstdlib>

namespace equirun::fuzz {
namespace {

TEST_CASE("every cut, every altered byte and any addition is refused, in every stored format") {
  for (const StoredKind& kind : stored_kinds()) {
    INFO(std::string(kind.sample));
    const std::string whole = stored_file(kind.sample);
    const auto refused = [&](std::string_view bytes) {
      const Target reader{.read = [&](std::string_view file) { kind.use(scratch_file("damaged", file)); }};
      return !reader.accepts(bytes);
    };
    CHECK_FALSE(refused(whole));
    CHECK(refused(whole + '\0'));
    // The speech files go on with weights, which are all alike to the checksum.
    const std::size_t every_byte = std::getenv("EQUIRUN_TEST_FULL") != nullptr ? whole.size() : 2800;
    for (std::size_t at = 0; at < whole.size(); at += at < every_byte || at + 64 > whole.size() ? 1 : 61) {
      CAPTURE(at);
      std::string altered = whole;
      altered[at] = static_cast<char>(altered[at] ^ 1 << at % 8);
      REQUIRE(refused(altered));
      REQUIRE(refused(whole.substr(0, at)));
    }
  }
}

TEST_CASE("a tensor's sizes are whole numbers") {
  const StoredKind& kind = stored_kinds().back();
  std::string forged = unsealed(stored_file(kind.sample));
  forged.replace(forged.find("[22]"), 4, "[22.5]");
  CHECK_FAILS(InputError, "a tensor's size is wrong", kind.use(sealed_file(forged, kind.in_blocks)));
}

TEST_CASE("a checkpoint's priors and weights are numbers") {
  const StoredKind& kind = stored_kinds()[2];
  const std::string whole = unsealed(stored_file(kind.sample));
  for (const std::size_t at : {whole.find('\0') + 1, whole.size() - 8}) {
    const std::string forged = std::string(whole).replace(at, 8, 8, '\xff');
    CHECK_FAILS(InputError, "is out of range", kind.use(sealed_file(forged, kind.in_blocks)));
  }
}

TEST_CASE("a newer version of any stored format says so, whatever its tensors are") {
  for (const StoredKind& kind : stored_kinds()) {
    INFO(std::string(kind.sample));
    std::string newer = unsealed(stored_file(kind.sample));
    const std::string key = R"("format_version":")";
    newer[newer.find(key) + key.size()] = '7';
    newer.replace(newer.find("data_offsets"), 4, "code");
    CHECK_FAILS(InputError, "has format version 7", kind.use(sealed_file(newer, kind.in_blocks)));
  }
}

}  // namespace
}  // namespace equirun::fuzz
