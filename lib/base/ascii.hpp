#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

// Unlike <cctype>, these take any char and ignore the locale.
namespace equirun::io {

constexpr bool is_ascii(char c) {
  return static_cast<unsigned char>(c) < 0x80;
}

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

constexpr char to_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c;
}

constexpr bool is_letter(char c) {
  return to_lower(c) >= 'a' && to_lower(c) <= 'z';
}

constexpr bool is_alphanumeric(char c) {
  return is_letter(c) || is_digit(c);
}

inline bool all_ascii(std::string_view text) {
  char seen = 0;
  for (const char c : text) seen |= c;
  return is_ascii(seen);
}

inline std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = to_lower(c);
  return lower;
}

inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return to_lower(x) == to_lower(y); });
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Removes everything up to and including the first `separator`, and returns it without the separator.
constexpr std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

/// Removes and returns the next run of characters other than white space. It is empty at the end.
constexpr std::string_view take_token(std::string_view& text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  const std::string_view token(text.begin(), std::find_if(text.begin(), text.end(), is_space));
  text.remove_prefix(token.size());
  return token;
}

/// The length of the whole lines at the start of `text`.
inline std::size_t lines_end(std::string_view text) {
  // Unlike rfind, memrchr uses SIMD.
  const void* const feed = text.empty() ? nullptr : memrchr(text.data(), '\n', text.size());
  return feed == nullptr ? 0 : static_cast<const char*>(feed) - text.data() + 1;
}

inline std::uint64_t count_lines(std::string_view text) {
  // Partial sums that fit in a byte let the compiler vectorise the loop.
  constexpr std::size_t block = 192;
  std::uint64_t total = 0;
  for (std::size_t start = 0; start < text.size(); start += block) {
    std::uint8_t lines = 0;
    for (const char c : text.substr(start, block)) lines = static_cast<std::uint8_t>(lines + (c == '\n'));
    total += lines;
  }
  return total;
}

}  // namespace equirun::io
