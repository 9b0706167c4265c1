#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

#include "lib/base/diagnostics.hpp"
#include "lib/data/image/image_format.hpp"

namespace equirun::io {

/// How stored pixels are to be shown: their axes are reversed, and then exchanged.
struct Orientation {
  bool x_reversed = false;
  bool y_reversed = false;
  bool transposed = false;
};

struct Image {
  [[nodiscard]] std::uint8_t* row(std::uint32_t y) const { return rgba.get() + std::size_t{4} * width * y; }

  std::uint32_t width = 0;
  std::uint32_t height = 0;
  Orientation orientation;
  std::unique_ptr<std::uint8_t, void (*)(void*)> rgba{nullptr, std::free};  ///< Row by row, from the top.
};

/// An image whose header has been read. Its errors are InputErrors that name the file.
class ImageFile {
 public:
  static constexpr std::uint64_t max_pixels = std::uint64_t{1} << 28;
  static constexpr std::uint32_t max_side = std::uint32_t{1} << 20;
  static constexpr std::uint64_t max_file_bytes = std::uint64_t{1} << 30;

  /// Throws if the format is not one of PNG, JPEG, GIF, BMP and PNM, or the image is beyond the limits.
  ImageFile(std::string path, Warnings& warnings);

  /// About the most memory that decode() takes.
  [[nodiscard]] std::uint64_t decoding_bytes() const { return decoding_bytes_; }
  /// Of an animation, the first frame. Throws if the file is damaged or cut short.
  [[nodiscard]] Image decode() const;

 private:
  void read_header(std::string_view head);
  [[noreturn]] void reject_damaged(std::string_view reason) const;

  std::string path_;
  Warnings& warnings_;
  ImageFormat format_;
  std::uint32_t width_ = 0;
  std::uint32_t height_ = 0;
  unsigned bytes_per_pixel_ = 10;  ///< While decoding. stb_image keeps several copies of a frame.
  std::uint64_t file_bytes_ = 0;
  std::uint64_t decoding_bytes_ = 0;
};

/// Such as "libjpeg-turbo 2.1.5": the version that equirun was built with. Another may decode other pixels.
std::string jpeg_library_version();

}  // namespace equirun::io
