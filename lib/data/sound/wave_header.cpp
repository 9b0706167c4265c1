#include "lib/data/sound/wave_header.hpp"

#include <algorithm>

namespace equirun::audio {
namespace {

std::uint64_t little_endian_32(std::string_view bytes) {
  std::uint64_t value = 0;
  for (int index = 3; index >= 0; --index) value = value << 8 | static_cast<unsigned char>(bytes[index]);
  return value;
}

/// A program that writes to a pipe cannot know the length, and gives about 2^31 or 2^32.
bool is_placeholder(std::uint64_t length) {
  return (length >= 0x7FFF0000 && length <= 0x8000FFFF) || length >= 0xFFFF0000;
}

}  // namespace

std::optional<WaveHeader> read_wave_header(Input& input) {
  constexpr std::size_t max_header_bytes = std::size_t{16} << 20;
  const std::string_view start = input.head(12);
  if (start.size() < 12 || !start.starts_with("RIFF") || !start.ends_with("WAVE")) return std::nullopt;
  const std::uint64_t riff_bytes = little_endian_32(start.substr(4));

  for (std::uint64_t at = 12; at < max_header_bytes && input.head(at + 8).size() == at + 8;) {
    const std::string_view chunk = input.head(at + 8).substr(at);
    const std::uint64_t bytes = little_endian_32(chunk.substr(4));
    at += 8;
    if (chunk.starts_with("data")) {
      // A recording that is truly empty may have tags after it, which the file's length then covers.
      const bool unset = bytes == 0 && (riff_bytes <= at || is_placeholder(riff_bytes));
      if (unset || is_placeholder(bytes)) return WaveHeader{at};
      return WaveHeader{at, bytes, std::max(riff_bytes + 8, at + bytes)};
    }
    at += bytes + bytes % 2;
  }
  return std::nullopt;
}

}  // namespace equirun::audio
