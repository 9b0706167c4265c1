#include "lib/data/image/canvas.hpp"

#include <stb_easy_font.h>
#include <stb_image_write.h>

#include <new>
#include <span>

namespace equirun::io {

void Canvas::write(std::string text, std::size_t left, std::size_t top, std::size_t zoom, Colour colour) {
  struct Vertex {
    float x, y, z;
    std::uint32_t rgba;
  };
  std::array<std::array<Vertex, 4>, 256> strokes{};
  const int count = stb_easy_font_print(0, 0, text.data(), nullptr, strokes.data(), sizeof strokes);
  const auto scaled = [&](float place) { return static_cast<std::size_t>(place) * zoom; };
  for (const auto& stroke : std::span(strokes).first(count)) {
    for (std::size_t y = scaled(stroke[0].y); y < scaled(stroke[2].y); ++y) {
      for (std::size_t x = scaled(stroke[0].x); x < scaled(stroke[2].x); ++x) at(left + x, top + y) = colour;
    }
  }
}

std::string Canvas::png() const {
  std::string bytes;
  const auto keep = [](void* target, void* data, int size) {
    static_cast<std::string*>(target)->append(static_cast<const char*>(data), size);
  };
  if (stbi_write_png_to_func(keep, &bytes, static_cast<int>(width_),
                             static_cast<int>(pixels_.size() / width_), 3, pixels_.data(), 0) == 0)
    throw std::bad_alloc();
  return bytes;
}

}  // namespace equirun::io
