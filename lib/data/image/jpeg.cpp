#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <new>
#include <system_error>

// It needs <cstdio> before it.
#include <jpeglib.h>
// The numbers of its messages depend on jpeglib.h's settings.
#include <jerror.h>

#include "lib/data/image/decoders.hpp"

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

/// Without EXIF data, or if it is damaged, pixels are shown as stored.
Orientation exif_orientation(std::string_view jpeg) {
  constexpr std::string_view label("Exif\0\0", 6);
  // Segments are a marker and a length, up to the start of the scan.
  for (jpeg.remove_prefix(2); jpeg.size() > 4 && jpeg[0] == '\xff' && jpeg[1] != '\xda';) {
    const std::size_t size = std::clamp<std::size_t>(2 + exif_number(jpeg, 2, 2, true), 4, jpeg.size());
    const std::string_view body = jpeg.substr(4, size - 4);
    if (jpeg[1] == '\xe1' && body.starts_with(label)) return tiff_orientation(body.substr(label.size()));
    jpeg.remove_prefix(size);
  }
  return {};
}

struct JpegReader {
  JpegReader() {
    jpeg.err = jpeg_std_error(&errors);
    errors.error_exit = fail;
    errors.emit_message = warn;
    jpeg_create_decompress(&jpeg);
    jpeg.progress = &progress;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg); }

  [[noreturn]] static void fail(jpeg_common_struct* state) {
    const int code = state->err->msg_code;
    if (code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JERR_SOF_NO_SOS)
      throw DecodeError(image_truncated);
    std::array<char, JMSG_LENGTH_MAX> reason{};
    state->err->format_message(state, reason.data());
    throw DecodeError(reason.data());
  }

  /// After most warnings libjpeg would make up pixels. Cameras write files that get these four, and lose none.
  static void warn(jpeg_common_struct* state, int level) {
    const int code = state->err->msg_code;
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_NOT_SEQUENTIAL ||
                          code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM;
    if (level < 0 && !harmless) fail(state);
  }

  /// Each scan is a pass over the whole image, however few its bytes. Encoders write about ten.
  static void limit_scans(jpeg_common_struct* state) {
    if (reinterpret_cast<jpeg_decompress_struct*>(state)->input_scan_number > 100)
      throw DecodeError("it has more than the limit of 100 scans");
  }

  jpeg_error_mgr errors{};
  jpeg_progress_mgr progress{.progress_monitor = limit_scans};
  jpeg_decompress_struct jpeg{};
};

/// Files hold CMYK inverted, as Adobe's programs write it: 255 is no ink.
void cmyk_to_rgba(std::uint8_t* row, std::uint32_t width) {
  for (std::uint8_t* pixel = row; pixel < row + std::size_t{4} * width; pixel += 4) {
    for (int channel = 0; channel < 3; ++channel)
      pixel[channel] = static_cast<std::uint8_t>((pixel[channel] * pixel[3] + 127) / 255);
    pixel[3] = 255;
  }
}

}  // namespace

std::string jpeg_library_version() {
  constexpr int number = LIBJPEG_TURBO_VERSION_NUMBER;
  return fmt::format("libjpeg-turbo {}.{}.{}", number / 1'000'000, number / 1000 % 1000, number % 1000);
}

JpegHeader read_jpeg_header(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw DecodeError(std::generic_category().message(errno));
  JpegReader reader;
  jpeg_stdio_src(&reader.jpeg, file.get());
  jpeg_read_header(&reader.jpeg, TRUE);
  return {reader.jpeg.image_width, reader.jpeg.image_height,
          static_cast<unsigned>(reader.jpeg.num_components)};
}

void decode_jpeg(std::string_view bytes, Image& image) {
  JpegReader reader;
  jpeg_decompress_struct& jpeg = reader.jpeg;
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_read_header(&jpeg, TRUE);
  if (jpeg.image_width != image.width || jpeg.image_height != image.height) throw DecodeError(image_changed);
  image.orientation = exif_orientation(bytes);

  const bool cmyk = jpeg.out_color_space == JCS_CMYK;  // libjpeg does not convert it to RGB.
  if (!cmyk) jpeg.out_color_space = JCS_EXT_RGBA;
  jpeg_start_decompress(&jpeg);
  for (std::uint32_t y = 0; y < image.height; ++y) {
    std::uint8_t* row = image.row(y);
    jpeg_read_scanlines(&jpeg, &row, 1);
    if (cmyk) cmyk_to_rgba(row, image.width);
  }
  jpeg_finish_decompress(&jpeg);
}

}  // namespace equirun::io
