#include <fmt/core.h>
#include <stb_easy_font.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cmath>
#include <new>

#include "lib/data/store/output_file.hpp"
#include "lib/workloads/topics/views/views.hpp"

namespace equirun {

namespace {

class Sheet {
 public:
  using Colour = std::array<std::uint8_t, 3>;

  Sheet(std::size_t width, std::size_t height) : width_(width), pixels_(width * height, {255, 255, 255}) {}

  /// `zoom` is a region's side in pixels.
  void draw(const RegionPicture& picture, std::size_t left, std::size_t top, std::size_t zoom) {
    for (std::size_t y = 0; y < zoom * ImageWord::grid; ++y) {
      for (std::size_t x = 0; x < zoom * ImageWord::grid; ++x) {
        const auto& region = picture[y / zoom * ImageWord::grid + x / zoom];
        // A chequer tells a faded region from a pale one.
        const unsigned behind = (2 * x / zoom + 2 * y / zoom) % 2 == 0 ? 236 : 220;
        for (std::size_t channel = 0; channel < 3; ++channel) {
          pixels_[(top + y) * width_ + left + x][channel] =
              static_cast<std::uint8_t>((region[channel] * region[3] + behind * (255 - region[3])) / 255);
        }
      }
    }
  }

  void write(std::string text, std::size_t left, std::size_t top, std::size_t zoom) {
    struct Corner {
      float x, y, z;
      std::uint32_t colour;
    };
    std::array<std::array<Corner, 4>, 256> strokes{};
    const int count = stb_easy_font_print(0, 0, text.data(), nullptr, strokes.data(), sizeof strokes);
    const auto scaled = [&](float place) { return static_cast<std::size_t>(place) * zoom; };
    for (const auto& stroke : std::span(strokes).first(count)) {
      for (std::size_t y = scaled(stroke[0].y); y < scaled(stroke[2].y); ++y) {
        for (std::size_t x = scaled(stroke[0].x); x < scaled(stroke[2].x); ++x)
          pixels_.at((top + y) * width_ + left + x) = {64, 68, 76};
      }
    }
  }

  [[nodiscard]] std::string png() const {
    std::string bytes;
    const auto keep = [](void* target, void* data, int size) {
      static_cast<std::string*>(target)->append(static_cast<const char*>(data), size);
    };
    if (stbi_write_png_to_func(keep, &bytes, static_cast<int>(width_),
                               static_cast<int>(pixels_.size() / width_), 3, pixels_.data(), 0) == 0)
      throw std::bad_alloc();
    return bytes;
  }

 private:
  std::size_t width_;
  std::vector<Colour> pixels_;
};

}  // namespace

void write_topic_images(const TopicModel& model, const std::string& path) {
  const std::vector<RegionPicture> pictures = topic_pictures(model);
  const std::vector<TopicSummary> summaries = summarize(model, 0);
  const std::size_t unit = pictures.size() <= 256 ? 2 : 1;  // Pixels to one of the font's.
  const std::size_t zoom = 4 * unit;
  const std::size_t side = zoom * ImageWord::grid;
  const std::size_t gap = 6 * unit;
  const std::size_t caption = 10 * unit;
  const auto columns = static_cast<std::size_t>(std::ceil(std::sqrt(pictures.size())));
  const std::size_t rows = (pictures.size() + columns - 1) / columns;

  Sheet sheet(gap + columns * (side + gap), gap + rows * (caption + side + gap));
  for (std::size_t topic = 0; topic < pictures.size(); ++topic) {
    const std::size_t left = gap + topic % columns * (side + gap);
    const std::size_t top = gap + topic / columns * (caption + side + gap);
    sheet.write(fmt::format("{}: {:.1f}%", topic, 100 * summaries[topic].share), left, top, unit);
    sheet.draw(pictures[topic], left, top + caption, zoom);
  }
  store::OutputFile file(path);
  file.write(sheet.png());
  file.commit();
}

}  // namespace equirun
