// Recognises the format of a file of documents.
#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "lib/base/ascii.hpp"
#include "lib/base/number.hpp"
#include "lib/data/corpus/source.hpp"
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

/// A few damaged lines do not disguise JSON Lines, so that their reader can report them.
bool mostly_json_lines(std::string_view head) {
  int balance = 0;
  for (int line = 0; line < 20 && !head.empty(); ++line) {
    const std::string_view text = io::trim(io::take_until(head, '\n'));
    if (!text.empty()) balance += looks_like_json(text) ? 1 : -1;
  }
  return balance > 0;
}

/// Whether some delimiter has no space after it, other than in 1,000 or at the end of reported speech.
/// Prose has a space after its commas, and tabs only to indent.
bool is_tight(const io::TableHead::Record& row, char delimiter) {
  const std::string_view text = io::trim(row.text);
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    if (text[at] != delimiter || io::is_space(text[at + 1])) continue;
    if (text[at + 1] == '"' && (!row.quoted || !row.misquoted.empty())) continue;
    if (text[at] != ',' || !io::is_digit(text[at - 1]) || !io::is_digit(text[at + 1])) return true;
  }
  return false;
}

/// Tells a table from prose with commas. If the file is `named_as_table`, regular rows are enough.
bool is_table(const io::TableHead& head, bool named_as_table) {
  const std::size_t width = head.start.width;
  if (width < 2) return false;
  const io::TableHead::Record& first = head.records[head.start.record];
  const std::span body = std::span(head.records).subspan(head.start.record + 1);
  if (body.empty() || head.start.record > body.size() + 1) return false;
  const auto share = [&](auto test) {
    return static_cast<double>(std::ranges::count_if(body, test)) / static_cast<double>(body.size());
  };
  const double tight = share([&](const auto& row) { return is_tight(row, head.dialect.delimiter); });
  const bool tight_header =
      head.start.header && first.filled() > 1 && is_tight(first, head.dialect.delimiter);
  // Ragged rows may be text with commas that nobody quoted, under a header such as id,text.
  if (share([&](const auto& row) { return row.values.size() >= width && row.filled() <= width; }) < 0.9)
    return tight_header && first.text.find(' ') == std::string_view::npos && tight >= 0.5;

  if (named_as_table || tight_header || tight >= 0.9) return true;
  if (head.start.header && share([](const auto& row) { return row.quoted && row.filled() > 1; }) > 0)
    return true;
  const io::Notation notation = head.notation();
  for (std::size_t column = 0; column < width; ++column) {
    const auto has_number = [&](const auto& row) {
      return column < row.values.size() && notation.parse(row.values[column]).is_number();
    };
    if (share(has_number) > 0.8) return true;
  }
  return false;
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
  require(name != "text" && name != "images", OPTION("format={}") " is for a folder{}", name,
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
  return is_table(io::detect_layout(head, {}), has_table_suffix(file.path())) ? Format::delimited
                                                                              : Format::lines;
}

}  // namespace equirun::corpus
