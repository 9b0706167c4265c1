// PBM, PGM and PPM. stb_image reads no text forms, ignores the greatest value, and takes a short file for whole.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace equirun::io {

struct PnmHeader {
  int kind = 0;  ///< 1 to 3 are bitmap, grey and colour as text; 4 to 6 are the same in binary.
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint32_t greatest = 1;
  std::size_t size = 0;  ///< In bytes.
};

/// Nothing, unless `head` starts with a whole and valid header.
std::optional<PnmHeader> read_pnm_header(std::string_view head);

/// Fills four bytes for each pixel. Returns false if `raster` is too short, or has a value out of range.
bool read_pnm_pixels(const PnmHeader& header, std::string_view raster, std::span<std::uint8_t> rgba);

}  // namespace equirun::io
