// A stored file as a fuzzer's input: its header, a NUL and its data, without the size and the checksum.
#pragma once

#include <cstring>
#include <equirun/digest.hpp>

#include "lib/base/ascii.hpp"
#include "lib/base/digest.hpp"
#include "tests/fuzz/target.hpp"

namespace equirun::fuzz {

inline constexpr std::string_view checksum_key = R"({"__metadata__":{"checksum":")";

inline std::string unsealed(std::string_view file) {
  std::uint64_t size = 0;
  std::memcpy(&size, file.data(), sizeof size);
  const std::string_view header = file.substr(sizeof size, size).substr(checksum_key.size() + 32);
  return fmt::format("{}{}{}", io::trim(header), '\0', file.substr(sizeof size + size));
}

/// Gives the input a true checksum, so that the code behind that is reached, and returns the file's path.
/// Its data is less than a block.
inline std::string sealed_file(std::string_view input, bool in_blocks) {
  std::string header(io::take_until(input, '\0'));
  while ((checksum_key.size() + header.size()) % 8 != 0) header += ' ';
  const Hash128 block = hash_of(std::as_bytes(std::span(input)));
  Digest checksum;
  checksum.add_values(header);
  checksum.add(in_blocks && !input.empty() ? std::as_bytes(std::span(&block, 1))
                                           : std::as_bytes(std::span(input)));
  header = fmt::format("{}{}{}", checksum_key, checksum.text(), header);
  const std::uint64_t size = header.size();
  return scratch_file(
      "stored", std::string(reinterpret_cast<const char*>(&size), sizeof size).append(header).append(input));
}

}  // namespace equirun::fuzz
