#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace equirun::io {

/// Whether nlohmann::ordered_json can safely parse `text`. It copies nested values recursively, and compares each
/// key with all before it. This allows 32 levels, and the work of one object of 16,384 keys.
inline bool is_modest_json(std::string_view text) {
  constexpr std::uint64_t max_comparisons = std::uint64_t{1} << 27;
  std::array<std::uint64_t, 33> keys{};
  std::size_t depth = 0;
  std::uint64_t comparisons = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') quoted = !quoted;
    if (quoted) {
      at += c == '\\' ? 1 : 0;
    } else if (c == '{' || c == '[') {
      if (++depth == keys.size()) return false;
      keys[depth] = 0;
    } else if (c == '}' || c == ']') {
      depth -= depth > 0 ? 1 : 0;
    } else if (c == ':') {
      comparisons += keys[depth]++;
    }
  }
  return comparisons <= max_comparisons;
}

}  // namespace equirun::io
