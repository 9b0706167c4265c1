#include "lib/data/image/pnm.hpp"

#include <charconv>

#include "lib/base/ascii.hpp"

namespace equirun::io {
namespace {

constexpr std::uint32_t no_sample = UINT32_MAX;

/// Takes white space, comments and a number of at most `digits` digits.
std::uint32_t take_pnm_number(std::string_view& text, std::size_t digits = std::string_view::npos) {
  while (!text.empty() && (is_space(text[0]) || text[0] == '#')) {
    text.remove_prefix(text[0] == '#' ? std::min(text.find_first_of("\r\n"), text.size()) : 1);
  }
  std::uint32_t number = no_sample;
  const char* const end =
      std::from_chars(text.data(), text.data() + std::min(digits, text.size()), number).ptr;
  text.remove_prefix(end - text.data());
  return number;
}

/// Takes the sample at column `x`. In a bitmap 1 is black, and each binary row starts a byte.
std::uint32_t take_pnm_sample(const PnmHeader& header, std::string_view& raster, std::uint32_t x) {
  if (header.kind == 1) return take_pnm_number(raster, 1) ^ 1;
  if (header.kind <= 3) return take_pnm_number(raster);
  const std::size_t size = header.greatest > 255 ? 2 : 1;
  if (raster.size() < size) return no_sample;
  std::uint32_t value = 0;
  for (const char byte : raster.substr(0, size)) value = value << 8 | static_cast<unsigned char>(byte);
  if (header.kind != 4 || x % 8 == 7 || x + 1 == header.width) raster.remove_prefix(size);
  return header.kind == 4 ? ~value >> (7 - x % 8) & 1 : value;
}

}  // namespace

std::optional<PnmHeader> read_pnm_header(std::string_view head) {
  if (head.size() < 3 || head[0] != 'P' || head[1] < '1' || head[1] > '6' || !is_space(head[2]))
    return std::nullopt;
  std::string_view rest = head.substr(2);
  PnmHeader header{head[1] - '0', take_pnm_number(rest), take_pnm_number(rest)};
  if (header.kind % 3 != 1) header.greatest = take_pnm_number(rest);
  const auto within = [](std::uint32_t value, std::uint32_t most) { return value >= 1 && value <= most; };
  if (!within(header.width, INT32_MAX) || !within(header.height, INT32_MAX) ||
      !within(header.greatest, UINT16_MAX) || rest.empty() || !is_space(rest[0])) {
    return std::nullopt;
  }
  header.size = head.size() - rest.size() + 1;
  return header;
}

bool read_pnm_pixels(const PnmHeader& header, std::string_view raster, std::span<std::uint8_t> rgba) {
  const bool colour = header.kind % 3 == 0;
  auto out = rgba.begin();
  for (std::uint32_t y = 0; y < header.height; ++y) {
    for (std::uint32_t x = 0; x < header.width; ++x) {
      std::uint32_t value = 0;
      for (int channel = 0; channel < 3; ++channel) {
        if (colour || channel == 0) value = take_pnm_sample(header, raster, x);
        if (value > header.greatest) return false;
        *out++ = static_cast<std::uint8_t>((value * 255 + header.greatest / 2) / header.greatest);
      }
      *out++ = 255;
    }
  }
  return true;
}

}  // namespace equirun::io
