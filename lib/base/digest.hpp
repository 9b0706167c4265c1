#pragma once

#include <cstddef>
#include <cstdint>
#include <equirun/digest.hpp>
#include <memory>
#include <span>
#include <string>

struct XXH3_state_s;

namespace equirun {

struct Hash128 {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const Hash128&) const = default;
};

/// XXH3-128.
Hash128 hash_of(std::span<const std::byte> bytes);

/// XXH3-128, computed incrementally.
class Digest {
 public:
  Digest();

  void add(std::span<const std::byte> bytes);
  template <class T>
  void add_values(const T& values) {
    add(std::as_bytes(std::span(values)));
  }
  /// In hexadecimal.
  [[nodiscard]] std::string text() const;

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

}  // namespace equirun
