#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lib/base/diagnostics.hpp"
#include "lib/base/require.hpp"
#include "lib/data/image/canvas.hpp"
#include "lib/data/store/output_file.hpp"
#include "lib/workloads/topics/model.hpp"
#include "lib/workloads/topics/views/views.hpp"

namespace equirun {

namespace {

/// Averages the colours of each region. A region's opacity is its weight, relative to the heaviest.
class RegionAverages {
 public:
  void add(ImageWord word, double weight) {
    Region& region = regions_.at(word.row * ImageWord::grid + word.column);
    region.colour[0] += weight * ImageWord::brightness(word.red);
    region.colour[1] += weight * ImageWord::brightness(word.green);
    region.colour[2] += weight * ImageWord::brightness(word.blue);
    region.weight += weight;
  }

  [[nodiscard]] RegionPicture picture() const {
    const double heaviest = std::ranges::max(regions_, {}, &Region::weight).weight;
    const auto byte = [](double value) { return static_cast<std::uint8_t>(std::lround(value)); };
    RegionPicture picture{};
    for (std::size_t index = 0; index < picture.size(); ++index) {
      const auto& [colour, weight] = regions_[index];
      if (weight == 0) continue;
      picture[index] = {byte(colour[0] / weight), byte(colour[1] / weight), byte(colour[2] / weight),
                        byte(255 * weight / heaviest)};
    }
    return picture;
  }

 private:
  struct Region {
    std::array<double, 3> colour;
    double weight;
  };
  std::array<Region, std::tuple_size_v<RegionPicture>> regions_{};
};

ImageWord image_word_of(const std::string& name) {
  const std::optional<ImageWord> word = ImageWord::parse(name);
  if (!word)
    reject("topic images need a folder of images, and this corpus has the word {}", io::excerpt(name));
  return *word;
}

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

bool are_image_words(const std::vector<std::string>& words) {
  return !words.empty() && std::ranges::all_of(words, [](const std::string& word) {
    return ImageWord::parse(word).has_value();
  });
}

std::vector<RegionPicture> topic_pictures(const TopicModel& model) {
  std::vector<RegionAverages> averages(model.topics());
  for (std::size_t index = 0; index < model.word_topic.rows(); ++index) {
    const ImageWord word = image_word_of(model.word_name(index));
    for (std::size_t topic = 0; topic < averages.size(); ++topic)
      averages[topic].add(word, topics::without_prior(model, model.word_topic.row(index)[topic]));
  }
  std::vector<RegionPicture> pictures(averages.size());
  std::ranges::transform(averages, pictures.begin(), &RegionAverages::picture);
  return pictures;
}

RegionPicture document_picture(const Corpus& corpus, std::size_t document) {
  RegionAverages average;
  for (const Pair pair : corpus.document(document))
    average.add(image_word_of(corpus.word_name(pair.word)), pair.count);
  corpus.release(document, document + 1);
  return average.picture();
}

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
