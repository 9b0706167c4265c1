// Images of every format: detection, headers, EXIF and the decoders.
#include <isa-l/crc.h>
#include <stb_image_write.h>

#include <numeric>

#include "lib/data/image/image.hpp"
#include "tests/fuzz/target.hpp"

namespace equirun::fuzz {
namespace {

using namespace std::string_view_literals;

void mend_png_checksums(std::string& png) {
  auto* const bytes = reinterpret_cast<unsigned char*>(png.data());
  for (std::size_t at = 8, size = 0; at + 12 <= png.size(); at += 12 + size) {
    size = std::accumulate(bytes + at, bytes + at + 4, std::size_t{0},
                           [](std::size_t high, unsigned char low) { return high << 8 | low; });
    if (size > png.size() - at - 12) return;
    const std::uint32_t checksum = crc32_gzip_refl(0, bytes + at + 4, size + 4);
    for (int place = 0; place < 4; ++place)
      bytes[at + 8 + size + place] = static_cast<unsigned char>(checksum >> (24 - 8 * place));
  }
}

void decode_image(std::string_view bytes) {
  io::Warnings warnings;
  const io::ImageFile file(scratch_file("image", bytes), warnings);
  if (file.decoding_bytes() > 4 << 20) return;  // As a memory limit would refuse it.
  const io::Image image = file.decode();
  const std::size_t size = std::size_t{4} * image.width * image.height;
  expect(size > 0 && size <= file.decoding_bytes(), "an image has the size that its header gave");
  const std::vector<std::uint8_t> pixels(image.rgba.get(), image.rgba.get() + size);
  expect(pixels.size() == size, "every pixel can be read");
}

void read_image(std::string_view input) {
  const bool mend = take_choice(input, 2) == 1;
  std::string bytes(input);
  if (mend) mend_png_checksums(bytes);
  decode_image(bytes);
}

/// Puts a PNM signature before the input, so that only that decoder runs.
void read_pnm(std::string_view input) {
  const std::size_t kind = 1 + take_choice(input, 6);
  decode_image(fmt::format("P{}\n{}", kind, input));
}

Seeds image_seeds() {
  std::string pixels(4 * 3 * 2, '\0');
  std::iota(pixels.begin(), pixels.end(), 'a');
  const auto append = [](void* file, void* bytes, int size) {
    static_cast<std::string*>(file)->append(static_cast<const char*>(bytes), size);
  };
  std::string png;
  std::string bmp;
  std::string jpeg;
  stbi_write_png_to_func(append, &png, 3, 2, 4, pixels.data(), 0);
  stbi_write_bmp_to_func(append, &bmp, 3, 2, 3, pixels.data());
  stbi_write_jpg_to_func(append, &jpeg, 3, 2, 3, pixels.data(), 50);
  jpeg.insert(2,
              "\xff\xe1\0\x1e"
              "Exif\0\0MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0\6\0\0"sv);
  return {
      seed({1}, {png}),
      seed({0}, {bmp}),
      seed({0}, {jpeg}),
      seed({0}, {"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2\x44\1\0;"sv}),
  };
}

Seeds pnm_seeds() {
  return {seed({0}, {"# note\n3 2\n010 101"}), seed({1}, {"2 1 300\n0 300"}),
          seed({2}, {"1 1 7\n1 2 3"}),         seed({3}, {"9 1\nab"}),
          seed({4}, {"1 1 65535\nab"}),        seed({5}, {"2 1 255\nabcdef"})};
}

}  // namespace

Targets image_targets() {
  return {{"image", read_image, image_seeds,
           "IHDR PLTE tRNS IDAT IEND acTL CgBI Exif II* \xff\xc2 \xff\xc4 \xff\xda \xff\xdd \xff\xd9 "
           "NETSCAPE2.0 \x21\xf9\x04 RIFF WEBP ftypavif"},
          {"pnm", read_pnm, pnm_seeds, "# 0 255 256 65535 1048576 4294967296"}};
}

}  // namespace equirun::fuzz
