// The small files that the runtime keeps for a user: compiled kernels, probes' answers and tuned settings.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace equirun::detail {

/// $XDG_CACHE_HOME, or else ~/.cache. Empty without a home.
std::filesystem::path user_cache_root();

/// `chosen`, or else $EQUIRUN_CACHE_DIR, or else the user's cache folder. Empty if there is to be none.
std::filesystem::path cache_directory(const std::optional<std::string>& chosen);

/// Whether a driver could make `folder`, find room there for compiled code, and load that.
bool can_hold_libraries(const std::filesystem::path& folder);

/// Makes such a folder, which is this user's alone, in $TMPDIR, /tmp or /var/tmp. Empty if none will do.
std::filesystem::path fallback_cache_directory();

/// 32 hexadecimal digits, fit for a file's name.
std::string hash_text(std::string_view text);

/// Nothing if the file is empty or cannot be read.
std::optional<std::string> read_file(const std::filesystem::path& path);

/// Creates the folder and replaces the file atomically, so that processes may share it. Of concurrent writers,
/// all but one fail.
std::error_code replace_file(const std::filesystem::path& path, std::string_view contents);

/// A file of the kernel cache. The cache only saves time, so none of its failures is an error.
class CacheEntry {
 public:
  /// `chosen` is as for cache_directory().
  CacheEntry(const std::optional<std::string>& chosen, const std::string& name);

  [[nodiscard]] bool is_off() const { return path_.empty(); }
  /// Nothing if the entry is missing or damaged.
  [[nodiscard]] std::optional<std::string> read() const;
  void write(const std::string& contents) const;

 private:
  [[nodiscard]] std::string header_of(std::string_view contents) const;

  std::filesystem::path path_;
};

}  // namespace equirun::detail
