// PBM, PGM and PPM. stb_image reads no text forms, ignores the maximum value, and accepts a truncated file.
#include <charconv>

#include "lib/base/ascii.hpp"
#include "lib/data/image/decoders.hpp"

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

/// Takes the sample at column `x`. In a bitmap 1 is black, and each binary row is padded to whole bytes.
std::uint32_t take_pnm_sample(const PnmHeader& header, std::string_view& raster, std::uint32_t x) {
  if (header.kind == 1) return take_pnm_number(raster, 1) ^ 1;
  if (header.kind <= 3) return take_pnm_number(raster);
  const std::size_t size = header.max_value > 255 ? 2 : 1;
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
  if (header.kind % 3 != 1) header.max_value = take_pnm_number(rest);
  const auto within = [](std::uint32_t value, std::uint32_t most) { return value >= 1 && value <= most; };
  if (!within(header.width, INT32_MAX) || !within(header.height, INT32_MAX) ||
      !within(header.max_value, UINT16_MAX) || rest.empty() || !is_space(rest[0])) {
    return std::nullopt;
  }
  header.size_bytes = head.size() - rest.size() + 1;
  return header;
}

void decode_pnm(std::string_view bytes, Image& image) {
  const PnmHeader header = read_pnm_header(bytes).value_or(PnmHeader{});
  if (header.width != image.width || header.height != image.height) throw DecodeError(image_changed);
  std::string_view raster = bytes.substr(header.size_bytes);
  const bool colour = header.kind % 3 == 0;
  std::uint8_t* out = image.rgba.get();
  for (std::uint32_t y = 0; y < header.height; ++y) {
    for (std::uint32_t x = 0; x < header.width; ++x) {
      std::uint32_t value = 0;
      for (int channel = 0; channel < 3; ++channel) {
        if (colour || channel == 0) value = take_pnm_sample(header, raster, x);
        if (value > header.max_value) throw DecodeError("it is cut short, or a value is out of range");
        *out++ = static_cast<std::uint8_t>((value * 255 + header.max_value / 2) / header.max_value);
      }
      *out++ = 255;
    }
  }
}

}  // namespace equirun::io
