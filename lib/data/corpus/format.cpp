#include "lib/data/corpus/format.hpp"

#include <array>
#include <optional>

#include "lib/base/ascii.hpp"
#include "lib/base/number.hpp"
#include "lib/data/io/table_layout.hpp"

namespace equirun::corpus {
namespace {

/// What the tokens of one line are.
struct Shape {
  std::size_t numbers = 0;
  std::size_t pairs = 0;  ///< Such as 12:3.
  std::size_t others = 0;
};

Shape shape_of(std::string_view line) {
  Shape shape;
  for (int seen = 0; seen < 16; ++seen) {
    std::string_view token = io::take_token(line);
    if (token.empty()) break;
    if (io::parse_number(token)) {
      ++shape.numbers;
    } else if (seen > 0 && io::parse_number(io::take_until(token, ':')) && io::parse_number(token)) {
      ++shape.pairs;
    } else {
      ++shape.others;
    }
  }
  return shape;
}

/// Most lines decide, so that a damaged count file reaches its reader and its error, and is not taken for
/// prose.
std::optional<Format> detect_count_format(std::string_view head) {
  constexpr std::string_view banner = "%%MatrixMarket";
  if (io::equal_ignoring_case(io::trim(head).substr(0, banner.size()), banner)) return Format::matrix_market;

  std::size_t lines = 0;
  std::size_t sizes = 0;  // Also LDA-C's empty documents.
  std::size_t entries = 0;
  std::size_t with_pairs = 0;
  bool starts_with_sizes = false;
  while (!head.empty() && lines < 1000) {
    const std::string_view line = io::trim(io::take_until(head, '\n'));
    if (line.empty() || (lines == 0 && (line[0] == '%' || line[0] == '#'))) continue;
    const Shape shape = shape_of(line);
    // One bad token does not disguise a line, but "12 monkeys" is prose.
    if (shape.others == 0 || (shape.others == 1 && shape.numbers + shape.pairs > 1)) {
      ++(shape.pairs > 0 ? with_pairs : shape.numbers > 1 ? entries : sizes);
    }
    if (++lines == 3) starts_with_sizes = sizes == 3;
  }
  if (!starts_with_sizes && 2 * (sizes + entries + with_pairs) <= lines) return std::nullopt;
  return with_pairs > entries ? Format::ldac : Format::uci;
}

/// Whether the text opens an object with a key, alone or in an array.
bool looks_like_json(std::string_view head) {
  head = io::trim(head);
  if (head.starts_with('[')) head = io::trim(head.substr(1));
  if (!head.starts_with('{')) return false;
  head = io::trim(head.substr(1));
  return head.starts_with('"') || head.starts_with('}');
}

/// Past a stray first line or two, the reader's error says more than a reading as anything else would.
bool mostly_json_lines(std::string_view head) {
  int balance = 0;
  for (int line = 0; line < 20 && !head.empty(); ++line) {
    const std::string_view text = io::trim(io::take_until(head, '\n'));
    if (!text.empty()) balance += looks_like_json(text) ? 1 : -1;
  }
  return balance > 0;
}

bool has_table_suffix(const std::string& path) {
  const std::string lower = io::to_lower(path);
  std::string_view name = lower;
  if (name.ends_with(".gz") || name.ends_with(".zst")) name = name.substr(0, name.rfind('.'));
  return name.ends_with(".csv") || name.ends_with(".tsv");
}

Format named_format(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, Format>, 8> formats{{
      {"lines", Format::lines},
      {"csv", Format::delimited},
      {"tsv", Format::delimited},
      {"xlsx", Format::delimited},
      {"jsonl", Format::json_lines},
      {"uci", Format::uci},
      {"ldac", Format::ldac},
      {"mm", Format::matrix_market},
  }};
  for (const auto& [known, format] : formats) {
    if (name == known) return format;
  }
  require(name != "text" && name != "images", OPTION("format") " {} is for a folder{}", name,
          name == "text" ? "; for a file with a document on each line, give " OPTION("format=lines") : "");
  reject(
      OPTION("format") " {} is unknown; use auto, lines, csv, tsv, xlsx, jsonl, uci, ldac or mm; for a folder, text "
      "or images",
      io::excerpt(name));
}

}  // namespace

Format choose_format(io::TextFile& file, const ReadOptions& options) {
  if (options.format != "auto") return named_format(options.format);
  if (!options.delimiter.empty()) return Format::delimited;
  const std::string_view head = file.peek();
  if (looks_like_json(head) || mostly_json_lines(head)) return Format::json_lines;
  if (!options.text_column.empty()) return Format::delimited;
  if (const std::optional<Format> counts = detect_count_format(head)) return *counts;
  const io::TableLayout table = io::detect_layout(head, {});
  return table.convincing || (table.regular && has_table_suffix(file.path())) ? Format::delimited
                                                                              : Format::lines;
}

}  // namespace equirun::corpus
