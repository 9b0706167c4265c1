#include "lib/data/io/sniff.hpp"

#include <uchardet.h>

#include <algorithm>
#include <array>
#include <memory>

#include "lib/base/ascii.hpp"
#include "lib/base/utf8.hpp"
#include "lib/data/io/east_asian.hpp"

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

std::optional<std::string> unmarked_utf16(std::string_view head) {
  if (head.size() % 2 != 0 || head.find('\0') == std::string_view::npos) return std::nullopt;
  for (const std::size_t low : {0, 1}) {
    std::size_t ascii = 0;
    std::size_t controls = 0;
    for (std::size_t unit = 0; unit < head.size(); unit += 2) {
      if (head[unit + 1 - low] != 0) continue;
      ++(is_control(head[unit + low]) ? controls : ascii);
    }
    // Even in another alphabet, spaces and punctuation make up a tenth of the characters.
    if (controls == 0 && ascii > 1 && ascii * 20 > head.size()) return low == 0 ? "UTF-16LE" : "UTF-16BE";
  }
  return std::nullopt;
}

std::string guess_encoding(std::string_view sample) {
  std::size_t valid = 0;
  std::size_t invalid = 0;
  for (std::size_t at = 0; at < sample.size();) {
    if (is_ascii(sample[at])) {
      ++at;
      continue;
    }
    const Character next = first_character(sample.substr(at));
    ++(next.valid() ? valid : invalid);
    at += next.size;
  }
  // A short word in a double-byte code may well hold a valid sequence by chance.
  if (valid >= 3 * invalid) return "UTF-8";

  constexpr std::size_t enough_for_statistics = 128;
  const std::optional<std::string_view> east_asian = east_asian_encoding(sample);
  if (east_asian && valid + invalid < enough_for_statistics) return std::string(*east_asian);
  if (valid >= invalid) return "UTF-8";

  // A few scattered bytes are too little for statistics, and likeliest to be Western accents or quotes.
  constexpr std::string_view western = "WINDOWS-1252";
  const auto both_high = [](char a, char b) { return !is_ascii(a) && !is_ascii(b); };
  if (invalid < 8 && std::adjacent_find(sample.begin(), sample.end(), both_high) == sample.end())
    return std::string(western);

  const std::unique_ptr<uchardet, decltype(&uchardet_delete)> detector(uchardet_new(), uchardet_delete);
  uchardet_handle_data(detector.get(), sample.data(), sample.size());
  uchardet_data_end(detector.get());
  std::string guess = uchardet_get_charset(detector.get());
  constexpr std::string_view other_latin = " WINDOWS-1250 ISO-8859-2 WINDOWS-1257 ISO-8859-13 WINDOWS-1258 ";
  // Eastern letters that would be signs such as ³ in Western text.
  const bool eastern = sample.find_first_of("\x9f\xa5\xaf\xb1\xb3\xb6\xb9\xbc") != std::string_view::npos;
  if (invalid < 8 && !eastern && other_latin.find(' ' + guess + ' ') != std::string_view::npos)
    return std::string(western);

  // Files are mostly in the wider form of an encoding. The rare Latin ones are mostly mistakes for Western
  // text.
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 5> likelier{{
      {"CP932", " SHIFT_JIS "},
      {"BIG5-HKSCS", " BIG5 "},
      {"UHC", " EUC-KR "},
      {"WINDOWS-1254", " ISO-8859-9 "},
      {western,
       "  ASCII UTF-8 ISO-8859-1 ISO-8859-3 ISO-8859-4 ISO-8859-10 IBM852 MAC-CENTRALEUROPE VISCII "},
  }};
  for (const auto& [encoding, guesses] : likelier) {
    if (guesses.find(' ' + guess + ' ') == std::string_view::npos) continue;
    // uchardet gives up on Big5 at the first of Hong Kong's characters.
    return std::string(encoding == western ? east_asian.value_or(western) : encoding);
  }
  return guess;
}

}  // namespace equirun::io
