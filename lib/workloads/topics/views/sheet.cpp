// One PNG with the pictures of all topics.
#include <fmt/core.h>

#include <cmath>

#include "lib/data/image/canvas.hpp"
#include "lib/data/store/output_file.hpp"
#include "lib/workloads/topics/views/views.hpp"

namespace equirun {

namespace {

/// `zoom` is a region's side in pixels.
void draw_picture(io::Canvas& sheet, const RegionPicture& picture, std::size_t left, std::size_t top,
                  std::size_t zoom) {
  for (std::size_t y = 0; y < zoom * ImageWord::grid; ++y) {
    for (std::size_t x = 0; x < zoom * ImageWord::grid; ++x) {
      const auto& region = picture[y / zoom * ImageWord::grid + x / zoom];
      // A checkerboard behind it tells a transparent region from a pale one.
      const unsigned behind = (2 * x / zoom + 2 * y / zoom) % 2 == 0 ? 236 : 220;
      for (std::size_t channel = 0; channel < 3; ++channel) {
        sheet.at(left + x, top + y)[channel] =
            static_cast<std::uint8_t>((region[channel] * region[3] + behind * (255 - region[3])) / 255);
      }
    }
  }
}

}  // namespace

void write_topic_images(const TopicModel& model, const std::string& path) {
  const std::vector<RegionPicture> pictures = topic_pictures(model);
  const std::vector<TopicSummary> summaries = summarize(model, 0);
  const std::size_t unit = pictures.size() <= 256 ? 2 : 1;  // The side of a font pixel.
  const std::size_t zoom = 4 * unit;
  const std::size_t side = zoom * ImageWord::grid;
  const std::size_t gap = 6 * unit;
  const std::size_t caption = 10 * unit;
  const auto columns = static_cast<std::size_t>(std::ceil(std::sqrt(pictures.size())));
  const std::size_t rows = (pictures.size() + columns - 1) / columns;

  io::Canvas sheet(gap + columns * (side + gap), gap + rows * (caption + side + gap));
  for (std::size_t topic = 0; topic < pictures.size(); ++topic) {
    const std::size_t left = gap + topic % columns * (side + gap);
    const std::size_t top = gap + topic / columns * (caption + side + gap);
    sheet.write(fmt::format("{}: {:.1f}%", topic, 100 * summaries[topic].share), left, top, unit,
                {64, 68, 76});
    draw_picture(sheet, pictures[topic], left, top + caption, zoom);
  }
  store::OutputFile file(path);
  file.write(sheet.png());
  file.commit();
}

}  // namespace equirun
