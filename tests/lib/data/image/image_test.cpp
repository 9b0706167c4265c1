#include <doctest/doctest.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stb_image_write.h>

#include <cstdio>

// It needs <cstdio> before it.
#include <jpeglib.h>

#include "lib/data/corpus/image_word.hpp"
#include "lib/data/image/canvas.hpp"
#include "lib/data/image/image.hpp"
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

std::string png_number(std::size_t value, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

std::string png_chunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  const auto* const bytes = reinterpret_cast<const unsigned char*>(body.data());
  return png_number(data.size(), 4) + body + png_number(crc32_gzip_refl(0, bytes, body.size()), 4);
}

struct PngLayout {
  char depth = 8;
  char colour_type = 0;
  char interlaced = 0;
  std::string chunks;  ///< Those that come before the pixels.
};

/// 2 by 2 pixels, not compressed. Each of the `rows` starts with its filter's byte.
std::string small_png(const PngLayout& layout, const std::string& rows) {
  std::string zlib = "\x78\1";
  for (std::size_t at = 0; at < rows.size(); at += 255) {
    const std::string block = rows.substr(at, 255);
    const auto size = static_cast<char>(block.size());
    zlib += std::string{at + 255 >= rows.size() ? '\1' : '\0', size, '\0', static_cast<char>(~size), '\xff'} +
            block;
  }
  zlib += png_number(isal_adler32(1, reinterpret_cast<const unsigned char*>(rows.data()), rows.size()), 4);
  const std::string header = png_number(2, 4) + png_number(2, 4) +
                             std::string{layout.depth, layout.colour_type, '\0', '\0', layout.interlaced};
  return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", header) + layout.chunks + png_chunk("IDAT", zlib) +
         png_chunk("IEND", "");
}

/// 16 by 16 pixels of one colour, which is grey, RGB or CMYK by its length.
std::string flat_jpeg(const std::string& pixel, J_COLOR_SPACE stored, bool progressive = false) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &bytes, &size);
  jpeg.image_width = jpeg.image_height = 16;
  jpeg.input_components = static_cast<int>(pixel.size());
  jpeg.in_color_space = pixel.size() == 1 ? JCS_GRAYSCALE : pixel.size() == 3 ? JCS_RGB : JCS_CMYK;
  jpeg_set_defaults(&jpeg);
  jpeg_set_colorspace(&jpeg, stored);
  if (progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  std::string pixels = repeat(pixel, 16);
  auto* row = reinterpret_cast<unsigned char*>(pixels.data());
  while (jpeg.next_scanline < jpeg.image_height) jpeg_write_scanlines(&jpeg, &row, 1);
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string file(reinterpret_cast<const char*>(bytes), size);
  std::free(bytes);
  return file;
}

/// Each pixel's red, green, blue and alpha; or the error.
std::string pixels_of(std::string_view bytes) {
  const TempDir folder;
  return outcome(folder, [&] {
    io::Warnings warnings;
    const io::Image image = io::ImageFile(folder.write("f", bytes), warnings).decode();
    std::string text;
    for (std::size_t at = 0; at < std::size_t{4} * image.width * image.height; ++at)
      text += fmt::format("{}{:02x}", at > 0 && at % 4 == 0 ? " " : "", image.rgba.get()[at]);
    return text;
  });
}

/// The colours in the corners, in reading order, and the numbers of pairs and tokens; or the error.
std::string corners(std::string_view image, const HostContext& context = {}) {
  const TempDir folder;
  folder.write("d/f", image);
  return outcome(folder, [&] {
    const Corpus corpus = read_corpus(folder.path("d"), {}, context);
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

TEST_CASE("a PNG's samples are expanded to 8-bit RGBA, without gamma") {
  const std::string greys = "101010ff 202020ff 303030ff 404040ff";
  CHECK(pixels_of(small_png({.chunks = png_chunk("gAMA", png_number(100'000, 4))},
                            "\0\x10\x20\0\x30\x40"s)) == greys);
  CHECK(pixels_of(small_png({.interlaced = 1}, "\0\x10\0\x20\0\x30\x40"s)) == greys);
  CHECK(pixels_of(small_png({.depth = 2}, "\0\x10\0\xb0"s)) == "000000ff 555555ff aaaaaaff ffffffff");
  // The low byte is dropped, but only after the comparison with the transparent value.
  CHECK(pixels_of(small_png({.depth = 16, .chunks = png_chunk("tRNS", "\x10\xff")},
                            "\0\x10\xff\x10\xfe\0\0\xff\xff\0"s)) == "10101000 101010ff 000000ff ffffffff");
  const std::string palette = png_chunk("PLTE", "\1\2\3\4\5\6") + png_chunk("tRNS", "\x80");
  CHECK(pixels_of(small_png({.depth = 1, .colour_type = 3, .chunks = palette}, "\0\x40\0\x80"s)) ==
        "01020380 040506ff 040506ff 01020380");
}

TEST_CASE("a PNG is read in spite of flaws that leave its pixels whole") {
  const std::string rows = "\0\x10\x20\0\x30\x40"s;
  const std::string expected = pixels_of(small_png({}, rows));
  std::string comment = png_chunk("tEXt", "Title\0old"s);
  comment.back() ^= 1;
  CHECK(pixels_of(small_png({.chunks = comment}, rows)) == expected);
  CHECK(pixels_of(small_png({}, rows) + "trailer") == expected);
  CHECK(pixels_of(small_png({}, rows + repeat("x", 1000))) == expected);
  for (const char interlaced : {'\0', '\1'}) {
    CHECK(pixels_of(small_png({.interlaced = interlaced}, std::string(100'000, '\0')))
              .find("more pixels than its header gives") != std::string::npos);
  }
}

TEST_CASE("a JPEG may be grey, RGB, CMYK or progressive") {
  const std::string orange = "f09010 f09010 f09010 f09010 256 256";
  for (const bool progressive : {false, true}) {
    CHECK(corners(flat_jpeg("\x50", JCS_GRAYSCALE, progressive)) == "505050 505050 505050 505050 256 256");
    for (const J_COLOR_SPACE stored : {JCS_YCbCr, JCS_RGB})
      CHECK(corners(flat_jpeg("\xf0\x90\x10", stored, progressive)) == orange);
    for (const J_COLOR_SPACE stored : {JCS_CMYK, JCS_YCCK})
      CHECK(corners(flat_jpeg("\xe0\x60\x20\x80", stored, progressive)) ==
            "703010 703010 703010 703010 256 256");
  }
  std::string padded = flat_jpeg("\xf0\x90\x10", JCS_YCbCr);
  CHECK(corners(padded.insert(padded.size() - 2, 40, '\0')) == orange);
  CHECK(io::jpeg_library_version().starts_with("libjpeg-turbo "));
}

TEST_CASE("a JPEG that lacks pixels, or has too many scans, is refused") {
  std::string ended_early = quarters("jpeg");
  ended_early.erase(ended_early.size() - 12, 10);
  CHECK(corners(ended_early).find("it is cut short") != std::string::npos);

  // A progressive file's first scan may be repeated, once its header says that it has all the bits.
  const std::string file = flat_jpeg("\x50", JCS_GRAYSCALE, true);
  const std::size_t first = file.find("\xff\xda");
  std::string scan = file.substr(first, file.find("\xff\xc4", first) - first);
  scan[9] = 0;
  const auto with_scans = [&](std::size_t count) {
    return corners(file.substr(0, first) + repeat(scan, count) + "\xff\xd9");
  };
  CHECK(with_scans(100).ends_with(" 256 256"));
  CHECK(with_scans(101).find("the limit of 100 scans") != std::string::npos);
}

TEST_CASE("a canvas is saved as a PNG") {
  io::Canvas canvas(2, 1);
  canvas.at(1, 0) = {1, 2, 3};
  CHECK(pixels_of(canvas.png()) == "ffffffff 010203ff");
  io::Canvas labelled(16, 12);
  labelled.write("1", 0, 0, 1, {4, 5, 6});
  CHECK(pixels_of(labelled.png()).find("040506ff") != std::string::npos);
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
  png[png.size() - 13] ^= 1;  // The checksum of the pixels.
  CHECK(corners(png) ==
        "error: d/f: cannot decode this PNG image: IDAT: CRC error; repair it, or leave it out with exclude");
  CHECK(corners(png.replace(16, 8, "\0\1\0\0\0\1\0\0"s)) ==
        "error: d/f: has 65536 by 65536 pixels; the limit is 268435456 in all, and 1048576 a side");
  CHECK(corners("P6 1024 1024 255\n", {.host_memory = 8 << 20}) ==
        "error: d/f: needs host_memory 21M to be decoded, but there are 8M");
  CHECK(corners("RIFF....WEBP") ==
        "error: d/f: is a WebP image; convert it to PNG or JPEG, or leave it out with exclude");
  CHECK(describe(png) == "error: f: is one image; give a folder of images");
}

TEST_CASE("a folder is read as its commoner kind of file, and a model takes its own kind") {
  const TempDir folder;
  const std::string root = folder.path("d");
  folder.write("d/b/plain", "P3 1 1 255 240 16 16");
  folder.write("d/a.txt", quarters("png"));
  folder.write("d/cars", "BMW cars");
  // Without the red quarter that both images have.
  const Corpus corpus = read_corpus(root, {.max_df = 0.5}, {.threads = 3});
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
