// The decoders behind ImageFile. Each fills an image that has the size which the file's header gave.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "lib/data/image/image.hpp"

namespace equirun::io {

/// Why a file cannot be decoded. ImageFile adds its name. The error handlers of libpng and libjpeg must not
/// return, so they throw this through the libraries' frames.
struct DecodeError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr const char* image_truncated = "it is cut short";
inline constexpr const char* image_changed = "it changed while it was read";

void decode_png(std::string_view bytes, Image& image);

struct JpegHeader {
  std::uint32_t width;
  std::uint32_t height;
  unsigned components;
};

JpegHeader read_jpeg_header(const std::string& path);
/// Also sets the orientation.
void decode_jpeg(std::string_view bytes, Image& image);

struct PnmHeader {
  int kind = 0;  ///< 1 to 3 are bitmap, grey and colour as text; 4 to 6 are the same in binary.
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint32_t max_value = 1;
  std::size_t size_bytes = 0;
};

/// Nothing, unless `head` starts with a whole and valid header.
std::optional<PnmHeader> read_pnm_header(std::string_view head);
void decode_pnm(std::string_view bytes, Image& image);

}  // namespace equirun::io
