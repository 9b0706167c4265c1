// Finds and opens a plugin: a library whose entry returns a C table that starts with its version.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <filesystem>

#include "runtime/core/shared_library.hpp"

namespace equirun::detail {

/// The path in the environment `variable`, if it is set. Otherwise `file` is found relative to this code, so that an
/// installation can move: in lib/equirun for a program in bin, or in the folder equirun beside a library.
std::string find_plugin(const char* variable, const char* file);

/// Throws DeviceError if it is missing, is no such plugin, or has another version.
template <class Table>
const Table& open_plugin(const std::string& path, const char* entry_name, std::uint32_t version) {
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored))
    throw DeviceError(fmt::format("there is no plugin at {}", path));
  const auto entry = SharedLibrary(path).find<const Table*()>(entry_name);
  const Table* table = entry != nullptr ? entry() : nullptr;
  if (table == nullptr) throw DeviceError(fmt::format("{} is not an equirun plugin", path));
  if (table->version != version) {
    throw DeviceError(fmt::format("the plugin {} has version {}, but this equirun needs version {}", path,
                                  table->version, version));
  }
  return *table;
}

}  // namespace equirun::detail
