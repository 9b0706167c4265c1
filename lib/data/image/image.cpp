#include "lib/data/image/image.hpp"

#include <png.h>
#include <stb_image.h>

#include <algorithm>
#include <filesystem>
#include <new>

#include "lib/data/image/decoders.hpp"
#include "lib/data/io/stream.hpp"

namespace equirun::io {
namespace {

/// stb_image reads zeros past the end of a truncated file. These callbacks record whether it got there.
struct ImageFeed {
  std::string_view rest;
  bool overrun = false;

  static int read(void* user, char* out, int size) {
    ImageFeed& feed = *static_cast<ImageFeed*>(user);
    const std::size_t count = feed.rest.copy(out, size);
    feed.rest.remove_prefix(count);
    feed.overrun |= count == 0 && size > 0;
    return static_cast<int>(count);
  }
  static void skip(void* user, int size) {
    ImageFeed& feed = *static_cast<ImageFeed*>(user);
    feed.rest.remove_prefix(std::min<std::size_t>(size, feed.rest.size()));
  }
  static int at_end(void* user) { return static_cast<ImageFeed*>(user)->rest.empty() ? 1 : 0; }
};

/// For GIF and BMP. It allocates the pixels itself.
void decode_with_stb(std::string_view bytes, Image& image) {
  const stbi_io_callbacks callbacks{ImageFeed::read, ImageFeed::skip, ImageFeed::at_end};
  ImageFeed feed{bytes};
  int width = 0;
  int height = 0;
  int channels = 0;
  image.rgba = {stbi_load_from_callbacks(&callbacks, &feed, &width, &height, &channels, STBI_rgb_alpha),
                stbi_image_free};
  if (feed.overrun) throw DecodeError(image_truncated);
  if (!image.rgba)
    throw DecodeError(stbi_failure_reason() != nullptr ? stbi_failure_reason() : "it is damaged");
  image.width = static_cast<std::uint32_t>(width);
  image.height = static_cast<std::uint32_t>(height);
}

/// A GIF has this label if it loops, and a PNG this chunk before its pixels.
bool is_animation(ImageFormat format, std::string_view bytes) {
  if (format == ImageFormat::gif) return bytes.find("NETSCAPE2.0") != std::string_view::npos;
  return format == ImageFormat::png &&
         bytes.substr(0, bytes.find("IDAT")).find("acTL") != std::string_view::npos;
}

}  // namespace

ImageFile::ImageFile(std::string path, Warnings& warnings) : path_(std::move(path)), warnings_(warnings) {
  const std::unique_ptr<Stream> stream = open_file(path_);
  const std::string_view head = stream->peek(image_head_bytes);
  const std::optional<ImageFormat> format = image_format(head);
  if (!format) reject_at({path_}, "is not an image");
  format_ = *format;
  try {
    read_header(head);
  } catch (const DecodeError& error) {
    reject_damaged(error.what());
  }

  const std::uint64_t pixels = std::uint64_t{width_} * height_;
  if (pixels == 0) reject_damaged("it has no pixels");
  if (pixels > max_pixels || std::max(width_, height_) > max_side) {
    reject_at({path_}, "has {} by {} pixels; the limit is {} in all, and {} a side", width_, height_,
              max_pixels, max_side);
  }
  std::error_code failure;
  file_bytes_ = std::filesystem::file_size(path_, failure);
  if (failure) reject_at({path_}, "cannot open: {}", failure.message());
  if (file_bytes_ > max_file_bytes)
    reject_at({path_}, "is longer than the limit of {} MiB", max_file_bytes >> 20);
  decoding_bytes_ = 2 * file_bytes_ + bytes_per_pixel_ * pixels;
}

void ImageFile::read_header(std::string_view head) {
  if (format_ == ImageFormat::pnm) {
    const PnmHeader header = read_pnm_header(head).value();
    width_ = header.width;
    height_ = header.height;
  } else if (format_ == ImageFormat::png) {
    // libpng gives the size only after all the chunks that come before the pixels.
    if (head.size() < 24 || head.substr(12, 4) != "IHDR") throw DecodeError("its header is not valid");
    width_ = png_get_uint_32(reinterpret_cast<const png_byte*>(&head[16]));
    height_ = png_get_uint_32(reinterpret_cast<const png_byte*>(&head[20]));
    bytes_per_pixel_ = 5;
  } else if (format_ == ImageFormat::jpeg) {
    const JpegHeader header = read_jpeg_header(path_);
    width_ = header.width;
    height_ = header.height;
    bytes_per_pixel_ = 4 + 2 * header.components;  // A progressive file's coefficients are all held at once.
  } else if (format_ == ImageFormat::gif || format_ == ImageFormat::bmp) {
    int width = 0;
    int height = 0;
    if (stbi_info(path_.c_str(), &width, &height, nullptr) == 0)
      throw DecodeError("its header is not valid, or names a rare coding");
    width_ = static_cast<std::uint32_t>(width);
    // A BMP whose rows run downwards has a negative height.
    height_ = static_cast<std::uint32_t>(std::abs(std::int64_t{height}));
  } else {
    reject_at({path_}, "is a {} image; convert it to PNG or JPEG, or leave it out with " OPTION("exclude"),
              format_name(format_));
  }
}

void ImageFile::reject_damaged(std::string_view reason) const {
  reject_at({path_}, "cannot decode this {} image: {}; repair it, or leave it out with " OPTION("exclude"),
            format_name(format_), printable(reason));
}

Image ImageFile::decode() const {
  const std::unique_ptr<Stream> stream = open_file(path_);
  const std::string_view bytes = stream->peek(file_bytes_);
  if (bytes.size() != file_bytes_) reject_damaged(image_changed);
  Image image{width_, height_};
  try {
    if (format_ == ImageFormat::gif || format_ == ImageFormat::bmp) {
      decode_with_stb(bytes, image);
    } else {
      image.rgba.reset(static_cast<std::uint8_t*>(std::malloc(std::size_t{4} * width_ * height_)));
      if (!image.rgba) throw std::bad_alloc();
      if (format_ == ImageFormat::png) decode_png(bytes, image);
      if (format_ == ImageFormat::jpeg) decode_jpeg(bytes, image);
      if (format_ == ImageFormat::pnm) decode_pnm(bytes, image);
    }
  } catch (const DecodeError& error) {
    reject_damaged(error.what());
  }
  if (is_animation(format_, bytes)) warnings_.add({path_}, "only the first frame of an animation is read");
  return image;
}

}  // namespace equirun::io
