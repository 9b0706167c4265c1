#include "lib/data/corpus/image_corpus.hpp"

#include <charconv>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "lib/base/arithmetic.hpp"
#include "lib/data/corpus/image_word.hpp"
#include "lib/data/corpus/rows.hpp"
#include "lib/data/corpus/vocabulary.hpp"
#include "lib/data/image/image.hpp"
#include "lib/data/io/pipeline.hpp"

namespace equirun {

std::string ImageWord::name() const {
  return fmt::format("x{:02}y{:02}#{:02x}{:02x}{:02x}", column, row, brightness(red), brightness(green),
                     brightness(blue));
}

std::optional<ImageWord> ImageWord::parse(std::string_view name) {
  if (name.size() != ImageWord().name().size()) return std::nullopt;
  const auto number = [&](std::size_t at, int base, unsigned step) {
    unsigned value = 0;
    std::from_chars(&name[at], &name[at] + 2, value, base);
    return static_cast<std::uint8_t>(value / step);
  };
  constexpr unsigned step = 256 / levels;
  const ImageWord word{number(1, 10, 1), number(4, 10, 1), number(7, 16, step), number(9, 16, step),
                       number(11, 16, step)};
  if (word.column >= grid || word.row >= grid || word.name() != name) return std::nullopt;
  return word;
}

}  // namespace equirun

namespace equirun::corpus {
namespace {

// A word's id has its column, row, red, green and blue as mixed-radix digits, so ids sort as the names do.
constexpr std::uint32_t colours = ImageWord::levels * ImageWord::levels * ImageWord::levels;
constexpr std::uint32_t image_words = ImageWord::grid * ImageWord::grid * colours;

std::string image_word_name(std::uint32_t id) {
  const auto digit = [&](unsigned base) {
    return static_cast<std::uint8_t>(std::exchange(id, id / base) % base);
  };
  ImageWord word;
  word.blue = digit(ImageWord::levels);
  word.green = digit(ImageWord::levels);
  word.red = digit(ImageWord::levels);
  word.row = digit(ImageWord::grid);
  word.column = digit(ImageWord::grid);
  return word.name();
}

/// The quantized colour over a white background, since a transparent pixel's own colour is arbitrary.
std::uint32_t colour_of(const std::uint8_t* rgba) {
  const unsigned alpha = rgba[3];
  std::uint32_t colour = 0;
  for (const unsigned value : std::span(rgba, 3)) {
    const unsigned shown = alpha == 255 ? value : (value * alpha + 255 * (255 - alpha) + 127) / 255;
    colour = colour * ImageWord::levels + shown / (256 / ImageWord::levels);
  }
  return colour;
}

/// A stored row or column of pixels, and what its region adds to a word's id.
struct PixelLine {
  std::uint32_t index;
  std::uint32_t id_part;
};

/// A line belongs to the region of its centre. Where there are fewer lines than regions, they are repeated.
std::vector<PixelLine> pixel_lines(std::uint32_t size, bool reversed, bool across) {
  const std::uint64_t count = std::max(size, ImageWord::grid);
  std::vector<PixelLine> lines;
  for (std::uint64_t line = 0; line < count; ++line) {
    const auto index = static_cast<std::uint32_t>((2 * line + 1) * size / (2 * count));
    const auto region = static_cast<std::uint32_t>((2 * line + 1) * ImageWord::grid / (2 * count));
    lines.push_back({reversed ? size - 1 - index : index, region * colours * (across ? ImageWord::grid : 1)});
  }
  return lines;
}

/// Reserves bytes from a pool, waiting until they are free. This bounds the memory of concurrent decoders.
class MemoryReservation {
 public:
  struct Pool {
    std::uint64_t free_bytes;
    std::mutex mutex;
    std::condition_variable freed;
  };

  MemoryReservation(Pool& pool, std::uint64_t bytes) : pool_(pool), bytes_(bytes) {
    std::unique_lock lock(pool_.mutex);
    pool_.freed.wait(lock, [&] { return pool_.free_bytes >= bytes_; });
    pool_.free_bytes -= bytes_;
  }
  MemoryReservation(const MemoryReservation&) = delete;
  MemoryReservation& operator=(const MemoryReservation&) = delete;
  ~MemoryReservation() {
    const std::scoped_lock lock(pool_.mutex);
    pool_.free_bytes += bytes_;
    pool_.freed.notify_all();
  }

 private:
  Pool& pool_;
  std::uint64_t bytes_;
};

struct ImageWorker {
  void count_pixels(const io::Image& image) {
    const io::Orientation turn = image.orientation;
    const std::vector<PixelLine> columns = pixel_lines(image.width, turn.x_reversed, !turn.transposed);
    for (const PixelLine y : pixel_lines(image.height, turn.y_reversed, turn.transposed)) {
      const std::uint8_t* const pixels = image.row(y.index);
      for (const PixelLine x : columns) {
        const std::uint32_t id = y.id_part + x.id_part + colour_of(pixels + std::size_t{4} * x.index);
        if (counts[id]++ == 0) rows.pairs.push_back({id, 0});
      }
    }
    for (Pair& pair : rows.pairs) pair.count = std::exchange(counts[pair.word], 0);
    rows.end_row();
  }

  const std::string* file = nullptr;
  Rows rows;
  std::vector<std::uint32_t> counts = std::vector<std::uint32_t>(image_words);
};

}  // namespace

Corpus read_image_corpus(const ImageSource& source, const std::string& path, const ReadOptions& options,
                         const Budget& budget, io::Warnings& warnings) {
  Corpus corpus{.pairs = budget.array<Pair>(),
                .filter = options.known ? options.known->filter : WordFilter{.images = true}};
  const std::uint64_t decoding_bytes = budget.memory_bytes / 2;
  MemoryReservation::Pool pool{decoding_bytes};
  std::vector<std::string> words(image_words);
  auto next = source.files.begin();
  io::run_pipeline<ImageWorker>(
      budget.threads,
      [&](ImageWorker& worker) {
        worker.file = next != source.files.end() ? &*next++ : nullptr;
        return worker.file != nullptr;
      },
      [&](ImageWorker& worker) {
        const io::ImageFile file(*worker.file, warnings);
        if (file.decoding_bytes() > decoding_bytes) {
          io::reject_at({*worker.file},
                        "needs " OPTION("host_memory") " {}M to be decoded, but there are {}M",
                        divide_up(2 * file.decoding_bytes(), 1 << 20), budget.memory_bytes >> 20);
        }
        const MemoryReservation reservation(pool, file.decoding_bytes());
        worker.rows.clear();
        worker.count_pixels(file.decode());
      },
      [&](ImageWorker& worker) {
        worker.rows.append_to(corpus, path);
        for (const Pair pair : worker.rows.pairs) {
          if (words[pair.word].empty()) words[pair.word] = image_word_name(pair.word);
        }
        corpus.document_names.emplace_back(io::relative_name(path, *worker.file));
      });
  choose_vocabulary(corpus, std::vector<std::string_view>(words.begin(), words.end()),
                    frequency_limits(options, corpus.documents()), options.known, path, budget.threads);
  return corpus;
}

}  // namespace equirun::corpus
