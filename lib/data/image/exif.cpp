#include "lib/data/image/exif.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace equirun::io {
namespace {

/// Bytes beyond the end count as zero.
std::size_t exif_number(std::string_view bytes, std::size_t at, std::size_t size, bool big_endian) {
  std::size_t value = 0;
  for (std::size_t index = 0; index < size; ++index) {
    const std::size_t place = at + (big_endian ? index : size - 1 - index);
    value = value << 8 | (place < bytes.size() ? static_cast<unsigned char>(bytes[place]) : 0U);
  }
  return value;
}

Orientation tiff_orientation(std::string_view tiff) {
  constexpr std::size_t orientation_tag = 0x112;
  constexpr std::array<Orientation, 8> by_value{{{false, false, false},
                                                 {true, false, false},
                                                 {true, true, false},
                                                 {false, true, false},
                                                 {false, false, true},
                                                 {false, true, true},
                                                 {true, true, true},
                                                 {true, false, true}}};
  const auto number = [&](std::size_t at, std::size_t size) {
    return exif_number(tiff, at, size, tiff.starts_with("MM"));
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t entry = 0; entry < number(directory, 2); ++entry) {
    const std::size_t at = directory + 2 + 12 * entry;
    const std::size_t index = number(at + 8, 2) - 1;
    if (number(at, 2) == orientation_tag && index < by_value.size()) return by_value[index];
  }
  return {};
}

}  // namespace

Orientation exif_orientation(std::string_view jpeg) {
  using namespace std::string_view_literals;
  constexpr std::string_view label = "Exif\0\0"sv;
  // Segments are a marker and a length, up to the start of the scan.
  for (jpeg.remove_prefix(2); jpeg.size() > 4 && jpeg[0] == '\xff' && jpeg[1] != '\xda';) {
    const std::size_t size = std::clamp<std::size_t>(2 + exif_number(jpeg, 2, 2, true), 4, jpeg.size());
    const std::string_view body = jpeg.substr(4, size - 4);
    if (jpeg[1] == '\xe1' && body.starts_with(label)) return tiff_orientation(body.substr(label.size()));
    jpeg.remove_prefix(size);
  }
  return {};
}

}  // namespace equirun::io
