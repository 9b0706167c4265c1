#pragma once

#include <string>
#include <string_view>

namespace equirun::text {

/// The first 240 characters of UTF-8 text, and an ellipsis if there are more. A run of white space or control
/// characters becomes one space, or nothing at either end.
std::string preview(std::string_view text);

}  // namespace equirun::text
