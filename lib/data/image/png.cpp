#include <png.h>

#include <new>

#include "lib/data/image/decoders.hpp"

namespace equirun::io {
namespace {

struct PngReader {
  PngReader(std::string_view bytes, std::uint32_t rows) : rest(bytes), height(rows) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  [[noreturn]] static void fail(png_struct* /*png*/, const char* reason) { throw DecodeError(reason); }
  static void ignore_warning(png_struct* /*png*/, const char* /*reason*/) {}

  static void read(png_struct* from, png_byte* out, std::size_t size) {
    PngReader& reader = *static_cast<PngReader*>(png_get_io_ptr(from));
    if (size > reader.rest.size()) throw DecodeError(image_truncated);
    reader.rest.remove_prefix(reader.rest.copy(reinterpret_cast<char*>(out), size));

    // Some encoders leave a little data after the last row. libpng would inflate any amount of it.
    constexpr std::size_t max_surplus_bytes = std::size_t{64} << 10;
    constexpr png_uint_32 idat = 0x49444154;
    const bool has_all_rows = png_get_current_row_number(from) >= reader.height ||
                              png_get_current_pass_number(from) >= PNG_INTERLACE_ADAM7_PASSES;
    if (has_all_rows && png_get_io_chunk_type(from) == idat) reader.surplus_bytes += size;
    if (reader.surplus_bytes > max_surplus_bytes)
      throw DecodeError("it unpacks to more pixels than its header gives");
  }

  std::string_view rest;
  std::uint32_t height;
  std::size_t surplus_bytes = 0;
  png_struct* png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, ignore_warning);
  png_info* info = png_create_info_struct(png);
};

}  // namespace

void decode_png(std::string_view bytes, Image& image) {
  PngReader reader(bytes, image.height);
  if (reader.info == nullptr) throw std::bad_alloc();
  png_struct* const png = reader.png;
  png_set_read_fn(png, &reader, PngReader::read);
  png_set_user_limits(png, ImageFile::max_side, ImageFile::max_side);
  // Text, gamma and colour profiles are skipped unread, so their size and checksums do not matter.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_set_chunk_malloc_max(png, 0);
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_QUIET_USE);
#ifdef PNG_IGNORE_ADLER32
  png_set_option(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);  // It is slow, and the CRCs cover the same data.
#endif
  png_read_info(png, reader.info);
  if (png_get_image_width(png, reader.info) != image.width ||
      png_get_image_height(png, reader.info) != image.height)
    throw DecodeError(image_changed);

  png_set_expand(png);
  png_set_strip_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 255, PNG_FILLER_AFTER);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, reader.info);
  for (int pass = 0; pass < passes; ++pass) {
    for (std::uint32_t y = 0; y < image.height; ++y) png_read_row(png, image.row(y), nullptr);
  }
  png_read_end(png, nullptr);
}

}  // namespace equirun::io
