#include <doctest/doctest.h>
#include <stb_image_write.h>

#include "lib/data/corpus/image_word.hpp"
#include "tests/lib/data/corpus/describe.hpp"

namespace equirun::test {
namespace {

using namespace std::string_literals;

void append_encoded(void* file, void* bytes, int size) {
  static_cast<std::string*>(file)->append(static_cast<const char*>(bytes), size);
}

/// `pixels` has from one to four bytes for each.
std::string encoded(std::string_view format, int width, int height, const std::string& pixels) {
  const int channels = static_cast<int>(pixels.size()) / (width * height);
  std::string file;
  if (format == "png")
    stbi_write_png_to_func(append_encoded, &file, width, height, channels, pixels.data(), 0);
  if (format == "bmp") stbi_write_bmp_to_func(append_encoded, &file, width, height, channels, pixels.data());
  if (format == "jpeg")
    stbi_write_jpg_to_func(append_encoded, &file, width, height, channels, pixels.data(), 100);
  return file;
}

/// 32 by 16 pixels: red and green above, blue and grey below.
std::string quarters(std::string_view format) {
  return encoded(format, 32, 16,
                 repeat(repeat("\xf0\x10\x10", 16) + repeat("\x10\xf0\x10", 16), 8) +
                     repeat(repeat("\x10\x10\xf0", 16) + repeat("\x90\x90\x90", 16), 8));
}

/// The colours in the corners, in reading order, and the numbers of pairs and tokens; or the error.
std::string corners(std::string_view image, const ReadOptions& options = {}) {
  const TempDir folder;
  folder.write("d/f", image);
  return outcome(folder, [&] {
    const Corpus corpus = read_corpus(folder.path("d"), options);
    corpus.validate();
    std::string text;
    for (const char* corner : {"x00y00", "x15y00", "x00y15", "x15y15"}) {
      for (const std::string& word : corpus.words) {
        if (word.starts_with(corner) && ImageWord::parse(word)) text += word.substr(7) + ' ';
      }
    }
    return text + fmt::format("{} {}", corpus.pairs.size(), corpus.tokens());
  });
}

TEST_CASE("each pixel counts as its region and colour, in any format") {
  for (const char* format : {"png", "bmp", "jpeg"})
    CHECK(corners(quarters(format)) == "f01010 10f010 1010f0 909090 256 512");
  for (const std::string& checks : {
           encoded("png", 2, 2, "\0\xff\xff\0"s),
           encoded("png", 2, 2, "\0\xff\0\0\0\0\0\xff"s),  // Black, and transparent between.
           "P1\n# note\n2 2\n1001"s,
           "P2 2 2 3\n0 3\n3 0\n"s,
           "P3 2 2 1\n0 0 0 1 1 1 1 1 1 0 0 0"s,
           "P4 2 2\n\x80\x40"s,
           "P5 2 2 1023\n\0\x03\x03\xff\x03\xff\0\0"s,
           "P6 2 2 255\n\0\0\0\xff\xff\xff\xff\xff\xff\n\n\n"s,
       }) {
    CHECK(corners(checks) == "101010 f0f0f0 f0f0f0 101010 256 256");
  }
  CHECK(corners("GIF89a\1\0\1\0\x80\0\0\xff\x80\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"s) ==
        "f09010 f09010 f09010 f09010 256 256");
  CHECK(corners(encoded("png", 37, 3, repeat("\0\x80"s, 111))) == "707070 707070 707070 707070 256 592");
}

TEST_CASE("a photograph is turned as its EXIF data says") {
  const auto turned = [](char value) {
    const std::string exif =
        "\xff\xe1\0\x1e"
        "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0"s +
        value + "\0\0"s;
    return corners(quarters("jpeg").insert(2, exif));
  };
  CHECK(turned(3) == "909090 1010f0 10f010 f01010 256 512");
  CHECK(turned(6) == "1010f0 f01010 909090 10f010 256 512");
  CHECK(turned(8) == "10f010 909090 f01010 1010f0 256 512");
  CHECK(turned(9) == turned(1));
}

TEST_CASE("an image that cannot be read is an error that names it") {
  for (const std::string& whole :
       {quarters("png"), quarters("bmp"), quarters("jpeg"), "P5 4 4 255\n" + repeat("x", 16)}) {
    const std::string message = corners(whole.substr(0, whole.size() - 9));
    CHECK(message.starts_with("error: d/f: cannot decode this "));
    CHECK(message.find("it is cut short") != std::string::npos);
  }
  std::string png = quarters("png");
  png[50] ^= 1;
  CHECK(corners(png) ==
        "error: d/f: cannot decode this PNG image: a checksum is wrong; repair it, or exclude it");
  CHECK(corners(png.replace(16, 8, "\0\1\0\0\0\1\0\0"s)) ==
        "error: d/f: has 65536 by 65536 pixels; the limit is 268435456 in all, and 1048576 a side");
  CHECK(corners("P6 1024 1024 255\n", {.host_memory_limit = 8 << 20}) ==
        "error: d/f: needs host_memory 21M to be decoded, but there are 8M");
  CHECK(corners("RIFF....WEBP") == "error: d/f: is a WebP image; convert it to PNG or JPEG, or exclude it");
  CHECK(describe(png) == "error: f: is one image; give a folder of images");
}

TEST_CASE("a folder is read as its commoner kind of file, and a model takes its own kind") {
  const TempDir folder;
  const std::string root = folder.path("d");
  folder.write("d/b/plain", "P3 1 1 255 240 16 16");
  folder.write("d/a.txt", quarters("png"));
  folder.write("d/cars", "BMW cars");
  // Without the red quarter that both images have.
  const Corpus corpus = read_corpus(root, {.max_df = 0.5, .threads = 3});
  CHECK(corpus.document_names == std::vector<std::string>{"a.txt", "b/plain"});
  CHECK(corpus.offsets == std::vector<std::uint64_t>{0, 192, 384});
  CHECK(std::ranges::is_sorted(corpus.words));
  CHECK(describe_path(folder, root).ends_with("] ! d/cars: skipped: not an image, as most files are"));
  CHECK(describe_path(folder, root, {.exclude = {"b/"}}) ==
        "error: d: has as many images as other files; give format=images or format=text");
  CHECK(describe_path(folder, root, {.format = "text", .exclude = {"a*"}}) ==
        "cars[bmw:1 cars:1] ! d/b/plain: skipped: an image");
  CHECK(describe_path(folder, root, {.format = "images", .exclude = {"a*", "b"}}) ==
        "error: d: the corpus is empty: it has no image");
  CHECK(describe_path(folder, root, {.phrases = true}) ==
        "error: d: phrases does not apply to a folder of images");

  const KnownWords known{corpus.vocabulary_size, corpus.words, 0, corpus.filter};
  const Corpus again = read_corpus(root, {.known = known});
  CHECK((again.pairs == corpus.pairs));
  // The model dropped the red quarter itself, so its words are not unknown.
  CHECK(corpus.filter.common_words.size() == 64);
  CHECK(again.unknown.words == 0);
  CHECK(describe("cars\n", {.known = known}) ==
        "error: f: is not a folder of images, but the model was fitted to one");
  CHECK(describe_path(folder, root, {.known = KnownWords{1, {"cars"}}}) ==
        "error: d: holds images, but the model was not fitted to images");

  folder.write("d/more", "P2 is a form");
  CHECK(describe_path(folder, root, {.exclude = {"b"}}) ==
        "cars[bmw:1 cars:1] more[form:1 p2:1] ! d/a.txt: skipped: an image among text; format=images reads "
        "the images instead");
}

}  // namespace
}  // namespace equirun::test
