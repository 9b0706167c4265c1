#include "lib/data/image/image_faults.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "lib/data/io/expansion.hpp"

namespace equirun::io {
namespace {

/// stb_image would grow its buffer for as long as the data goes on.
std::optional<std::string_view> inflation_fault(std::string& zlib, std::uint64_t most_bytes) {
  constexpr std::size_t header_bytes = 2;
  constexpr std::uint64_t densest_deflate = 1032;
  if (zlib.size() * densest_deflate <= most_bytes + free_expansion_bytes) return std::nullopt;
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->next_in = reinterpret_cast<std::uint8_t*>(&zlib[header_bytes]);
  state->avail_in = static_cast<std::uint32_t>(zlib.size() - header_bytes);
  std::vector<std::uint8_t> piece(std::size_t{64} << 10);
  for (std::uint64_t total = 0; total <= most_bytes; total += piece.size()) {
    state->next_out = piece.data();
    state->avail_out = static_cast<std::uint32_t>(piece.size());
    if (isal_inflate(state.get()) != ISAL_DECOMP_OK) return "its compressed data is damaged";
    if (state->avail_out > 0) return std::nullopt;
  }
  return "it unpacks to more pixels than its header gives";
}

}  // namespace

std::uint32_t png_number(std::string_view bytes, std::size_t at) {
  std::uint32_t value = 0;
  for (const char byte : bytes.substr(at, 4)) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

std::optional<std::string_view> png_fault(std::string_view png, std::uint64_t most_bytes) {
  constexpr std::size_t signature = 8;
  constexpr std::size_t frame = 12;  // Length, type and checksum.
  std::string pixels;
  for (png.remove_prefix(std::min(signature, png.size()));;) {
    if (png.size() < frame || png_number(png, 0) > png.size() - frame) return "it is cut short";
    const std::string_view chunk = png.substr(4, 4 + std::size_t{png_number(png, 0)});
    // A capital marks a chunk that the pixels depend on. Most damage to those still decodes to something.
    if (chunk[0] <= 'Z' && crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(chunk.data()),
                                           chunk.size()) != png_number(png, 4 + chunk.size())) {
      return "a checksum is wrong";
    }
    if (chunk.starts_with("IDAT")) pixels += chunk.substr(4);
    if (chunk.starts_with("IEND")) return inflation_fault(pixels, most_bytes);
    png.remove_prefix(8 + chunk.size());
  }
}

std::optional<std::string_view> jpeg_fault(std::string_view jpeg, std::uint64_t pixels) {
  // Each is a pass over the whole image, however few its bytes. Encoders write about ten.
  constexpr std::size_t max_scans = 100;
  std::size_t scans = 0;
  for (std::size_t at = jpeg.find('\xff'); at < jpeg.size() - 1; at = jpeg.find('\xff', at)) {
    const auto marker = static_cast<unsigned char>(jpeg[++at]);
    if (marker == 0xd9) break;
    if (marker == 0xda && ++scans > max_scans) return "it has more than the limit of 100 scans";
    const bool has_length = marker >= 0xc0 && marker != 0xff && (marker < 0xd0 || marker > 0xd8);
    if (has_length) at += 1 + png_number(jpeg.substr(at + 1, 2), 0);
  }
  // Every block of 64 pixels takes a bit at least. stb_image makes up what is missing.
  if (scans == 0 || jpeg.size() * 8 * 64 < pixels) return "it is cut short";
  return std::nullopt;
}

}  // namespace equirun::io
