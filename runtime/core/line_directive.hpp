#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace equirun::detail {

/// A #line directive, with the characters that would break its quotes replaced.
inline std::string line_directive(std::string_view file, std::size_t line) {
  std::string text = "#line " + std::to_string(line) + " \"";
  for (const char c : file) text += c == '"' || c == '\\' || c == '\n' ? '?' : c;
  return text + "\"\n";
}

}  // namespace equirun::detail
