#pragma once

#include <string_view>

namespace equirun::io {

/// How stored pixels are to be shown: their axes are reversed, and then exchanged.
struct Orientation {
  bool x_reversed = false;
  bool y_reversed = false;
  bool transposed = false;
};

/// What a JPEG file's EXIF data says. Without any, or if it is damaged, pixels are shown as stored.
Orientation exif_orientation(std::string_view jpeg);

}  // namespace equirun::io
