#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace equirun::io {

/// An RGB image to draw on. It starts white.
class Canvas {
 public:
  using Colour = std::array<std::uint8_t, 3>;

  Canvas(std::size_t width, std::size_t height) : width_(width), pixels_(width * height, {255, 255, 255}) {}

  Colour& at(std::size_t x, std::size_t y) { return pixels_.at(y * width_ + x); }
  /// Draws a short line of ASCII in a small font, enlarged `zoom` times.
  void write(std::string text, std::size_t left, std::size_t top, std::size_t zoom, Colour colour);
  /// The bytes of a PNG file.
  [[nodiscard]] std::string png() const;

 private:
  std::size_t width_;
  std::vector<Colour> pixels_;
};

}  // namespace equirun::io
