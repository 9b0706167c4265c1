#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace equirun::io {

enum class ImageFormat { png, jpeg, gif, bmp, pnm, tiff, webp, heif, jpeg_xl };

std::string_view format_name(ImageFormat format);

/// Enough of a file for image_format, even with comments in a PNM header.
inline constexpr std::size_t image_head_bytes = 1024;

/// The kind of image that starts with `head`, if any.
std::optional<ImageFormat> image_format(std::string_view head);

/// The same for a file. Throws InputError if it cannot be opened.
std::optional<ImageFormat> image_format_of_file(const std::string& path);

}  // namespace equirun::io
