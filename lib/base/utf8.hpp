#pragma once

#include <utf8proc.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace equirun::io {

/// A code point and its length in bytes. A byte that starts no valid sequence has length 1.
struct Character {
  std::int32_t code = -1;
  std::size_t size = 1;

  [[nodiscard]] bool valid() const { return code >= 0; }
};

inline Character first_character(std::string_view text) {
  std::int32_t code = -1;
  const auto size = utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), &code);
  return size > 0 ? Character{code, static_cast<std::size_t>(size)} : Character{};
}

inline void append_character(std::string& text, std::int32_t code) {
  std::array<std::uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
}

inline std::size_t count_characters(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); ++count) text.remove_prefix(first_character(text).size);
  return count;
}

/// In a terminal's columns.
inline std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Character next = first_character(text);
    width += next.valid() ? utf8proc_charwidth(next.code) : 1;
    text.remove_prefix(next.size);
  }
  return width;
}

/// `text` without a last character that is cut short.
inline std::string_view whole_characters(std::string_view text) {
  for (std::size_t back = 1; back <= 3 && back <= text.size(); ++back) {
    const std::size_t start = text.size() - back;
    if (static_cast<unsigned char>(text[start]) < 0x80) break;
    if (static_cast<unsigned char>(text[start]) < 0xc0) continue;
    return first_character(text.substr(start)).valid() ? text : text.substr(0, start);
  }
  return text;
}

}  // namespace equirun::io
