#pragma once

#include <span>
#include <string>
#include <string_view>

namespace equirun::fuzz {

struct StoredKind {
  std::string_view sample;  ///< In tests/stored.
  bool in_blocks;
  /// Opens such a file and works with it. Throws InputError.
  void (*use)(const std::string& path);
};

/// Every format and version.
std::span<const StoredKind> stored_kinds();

}  // namespace equirun::fuzz
