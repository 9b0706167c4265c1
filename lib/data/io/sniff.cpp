#include "lib/data/io/sniff.hpp"

#include <array>
#include <utility>

#include "lib/base/ascii.hpp"

namespace equirun::io {
namespace {

using namespace std::string_view_literals;

bool is_control(char c) {
  return static_cast<unsigned char>(c) < ' ' && !is_space(c) && c != '\x1b';
}

}  // namespace

bool is_workbook(std::string_view head) {
  const auto holds = [&](std::string_view part) { return head.find(part) != std::string_view::npos; };
  return head.starts_with("PK\3\4") && (holds("xl/workbook.") || holds("xl/worksheets/") ||
                                        holds("xl/_rels/") || holds("xl/sharedStrings."));
}

std::optional<std::string_view> known_binary_format(std::string_view head) {
  struct Signature {
    std::size_t offset;
    std::string_view magic;
    std::string_view verdict;
  };
  static constexpr std::array signatures{
      Signature{257, "ustar\0"sv, "is a tar archive; unpack it first"},
      Signature{257, "ustar  \0"sv, "is a tar archive; unpack it first"},
      Signature{0, "PK\3\4", "is a zip archive; unpack it first"},
      Signature{0, "PK\5\6", "is a zip archive; unpack it first"},
      Signature{0, "7z\xbc\xaf", "is a 7z archive; unpack it first"},
      Signature{0, "Rar!\x1a", "is a RAR archive; unpack it first"},
      Signature{0, "\3757zXZ", "is compressed with xz; unpack it first, or use gzip or zstd"},
      Signature{4, "1AY&SY", "is compressed with bzip2; unpack it first, or use gzip or zstd"},
      Signature{0, "\xd0\xcf\x11\xe0", "is an Office document; save it as text or CSV first"},
      Signature{0, "%PDF-", "is a PDF document; extract its text first"},
      Signature{0, "PAR1\x15", "is a Parquet file; export it as CSV or JSON Lines first"},
  };
  if (is_workbook(head)) return "is an xlsx workbook, but text is needed here; save the sheet as CSV first";
  for (const auto& [offset, magic, verdict] : signatures) {
    if (head.size() > offset && head.substr(offset).starts_with(magic)) return verdict;
  }
  return std::nullopt;
}

bool looks_binary(std::string_view head) {
  // One in ten random bytes is a control character. Scraped text has a stray one now and then.
  std::uint32_t controls = 0;
  for (const char c : head) controls += is_control(c) ? 1 : 0;
  return controls > head.size() / 50 && (controls > 2 || head.find('\0') != std::string_view::npos);
}

std::optional<EncodingMark> byte_order_mark(std::string_view head) {
  static constexpr std::array<std::pair<std::string_view, const char*>, 5> marks{{
      {"\xef\xbb\xbf", "UTF-8"},
      {"\xff\xfe\0\0"sv, "UTF-32LE"},
      {"\0\0\xfe\xff"sv, "UTF-32BE"},
      {"\xff\xfe", "UTF-16LE"},
      {"\xfe\xff", "UTF-16BE"},
  }};
  for (const auto& [mark, encoding] : marks) {
    if (head.starts_with(mark)) return EncodingMark{encoding, mark.size()};
  }
  return std::nullopt;
}

std::optional<std::string_view> resembled_utf16(std::string_view head) {
  for (const std::size_t low : {0, 1}) {
    std::size_t ascii = 0;
    std::size_t controls = 0;
    for (std::size_t unit = 0; unit + 1 < head.size(); unit += 2) {
      if (head[unit + 1 - low] != 0) continue;
      ++(is_control(head[unit + low]) ? controls : ascii);
    }
    // Even in another alphabet, spaces and punctuation make up a tenth of the characters.
    if (controls == 0 && ascii > 1 && ascii * 20 > head.size()) return low == 0 ? "utf-16le" : "utf-16be";
  }
  return std::nullopt;
}

}  // namespace equirun::io
