#pragma once

#include <optional>
#include <string_view>

namespace equirun::corpus {

enum class Format { lines, delimited, json_lines, uci, ldac, matrix_market };

/// The count format of a file that starts with `head`, if any. Most lines decide, so that a damaged
/// count file reaches its reader and its error, and is not taken for prose.
std::optional<Format> detect_count_format(std::string_view head);

}  // namespace equirun::corpus
