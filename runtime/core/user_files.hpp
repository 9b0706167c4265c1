// The small files that the runtime keeps for a user: compiled kernels and tuned settings.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace equirun::detail {

/// `chosen`, or else $EQUIRUN_CACHE_DIR, or else the user's cache folder. Empty if there is to be none.
std::filesystem::path cache_directory(const std::optional<std::string>& chosen);

/// 32 hexadecimal digits, fit for a file's name.
std::string hash_text(std::string_view text);

/// Nothing if the file is empty or cannot be read.
std::optional<std::string> read_file(const std::filesystem::path& path);

/// Makes the folder, and puts the file in place whole, so that several processes may share it.
std::error_code replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace equirun::detail
