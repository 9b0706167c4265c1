#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace equirun::detail {

/// Compiled programs on disk, one file each. It only saves time, so none of its failures is an error.
class KernelCache {
 public:
  /// See DeviceOptions::cache_directory.
  explicit KernelCache(const std::optional<std::string>& directory);

  [[nodiscard]] bool enabled() const { return !directory_.empty(); }
  /// Nothing if the entry is missing or damaged.
  [[nodiscard]] std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, const std::string& binary) const;

 private:
  std::filesystem::path directory_;
};

}  // namespace equirun::detail
