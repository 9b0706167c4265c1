#include "lib/data/image/image_format.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "lib/base/diagnostics.hpp"
#include "lib/data/image/decoders.hpp"

namespace equirun::io {

std::string_view format_name(ImageFormat format) {
  constexpr std::array names{"PNG", "JPEG", "GIF", "BMP", "PNM", "TIFF", "WebP", "HEIF or AVIF", "JPEG XL"};
  return names[static_cast<std::size_t>(format)];
}

std::optional<ImageFormat> image_format(std::string_view head) {
  using namespace std::string_view_literals;
  head = head.substr(0, image_head_bytes);
  const auto has = [&](std::size_t at, std::string_view magic) {
    return head.size() > at && head.substr(at).starts_with(magic);
  };
  // Text may start with the letters of a signature, but has no zero byte.
  const bool binary = head.find('\0') != std::string_view::npos;
  if (has(0, "\x89PNG")) return ImageFormat::png;
  if (has(0, "\xff\xd8\xff")) return ImageFormat::jpeg;
  if ((has(0, "GIF87a") || has(0, "GIF89a")) && binary) return ImageFormat::gif;
  if (has(0, "BM") && has(15, "\0\0\0"sv)) return ImageFormat::bmp;
  if (read_pnm_header(head)) return ImageFormat::pnm;
  if (has(0, "II*\0"sv) || has(0, "MM\0*"sv)) return ImageFormat::tiff;
  if (has(0, "RIFF") && has(8, "WEBP")) return ImageFormat::webp;
  if (has(4, "ftypheic") || has(4, "ftypheix") || has(4, "ftypmif1") || has(4, "ftypavif"))
    return ImageFormat::heif;
  if ((has(0, "\xff\x0a") && binary) || has(0, "\0\0\0\x0cJXL "sv)) return ImageFormat::jpeg_xl;
  return std::nullopt;
}

std::optional<ImageFormat> image_format_of_file(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) reject_at({path}, "cannot open: {}", std::generic_category().message(errno));
  std::array<char, image_head_bytes> head;
  const ssize_t size = read(file, head.data(), head.size());
  close(file);
  return image_format({head.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))});
}

}  // namespace equirun::io
