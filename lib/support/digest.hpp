#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace equirun {

struct Hash128 {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const Hash128&) const = default;
};

/// XXH3-128.
Hash128 hash_of(std::span<const std::byte> bytes);

/// XXH3-128 of the parts, one after another, in hexadecimal.
std::string digest_of(const std::vector<std::span<const std::byte>>& parts);

}  // namespace equirun
