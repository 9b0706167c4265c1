#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace equirun::detail {

/// Tells a compiler that the next line is that one of that file.
inline std::string line_directive(std::string_view file, std::size_t line) {
  std::string text = "#line " + std::to_string(line) + " \"";
  for (const char c : file) text += c == '"' || c == '\\' || c == '\n' ? '?' : c;
  return text + "\"\n";
}

}  // namespace equirun::detail
