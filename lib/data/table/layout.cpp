#include "lib/data/table/layout.hpp"

#include <algorithm>

#include "lib/base/ascii.hpp"
#include "lib/data/table/head.hpp"

namespace equirun::table {
namespace {

constexpr std::size_t head_lines = 200;
constexpr std::size_t max_title_lines = 50;

/// The first lines, but fewer of very long ones. They are the same for a file and a pipe.
std::string_view peek_head(io::TextFile& file, std::size_t least_lines) {
  std::size_t lines = std::max(least_lines, head_lines / 8);
  while (lines < head_lines && file.peek_lines(lines).size() < io::TextFile::chunk_bytes / 4) lines *= 2;
  return file.peek_lines(lines);
}

/// Takes a line at a time, so that a pipe is not kept waiting and a file is read as a pipe would be.
std::optional<TableStart> await_start(io::TextFile& file, const LayoutHints& hints, std::string_view& text) {
  for (std::size_t lines = 1; lines <= max_title_lines; ++lines) {
    text = file.peek_lines(lines);
    const bool ended = io::count_lines(text) < lines;
    const auto inside_quotes = [&](char usual) {
      return io::records_end(text, {hints.delimiter.value_or(usual)}) < text.size();
    };
    if (!ended && (inside_quotes(',') || inside_quotes(';'))) continue;
    if (auto start = recognise_start(text, hints, ended); start || ended) return start;
  }
  return std::nullopt;
}

/// Moves past the blank lines and the comments at the start, of which there may be any number.
void skip_preamble(io::TextFile& file) {
  while (true) {
    const std::size_t size = file.peek_lines(1).size();
    if (size == 0) return;
    if (const std::string_view line = io::trim(file.peek_lines(1)); !line.empty()) {
      // The last comment may be the header.
      if (!is_comment(line) || !is_comment(file.peek_lines(2).substr(size))) return;
      file.warnings().add({file.path(), file.line()}, "skipped a comment");
    }
    file.skip(size);
  }
}

}  // namespace

bool is_comment(std::string_view line) {
  // A spreadsheet's row may start with ;;; or #N/A, and a class may be called #1.
  if (line.starts_with(";;"))
    return line.substr(std::min(line.find_first_not_of(';'), line.size())).starts_with(' ');
  if (line.starts_with("//")) return true;
  if (!line.starts_with('#') && !line.starts_with('%')) return false;
  return line.size() == 1 || io::is_space(line[1]) || line[1] == line[0];
}

Layout take_layout(io::TextFile& file, const LayoutHints& hints) {
  skip_preamble(file);
  std::string_view text;
  std::optional<TableStart> start;
  if (hints.schema != nullptr) start = await_start(file, hints, text);
  // Rows that the schema does not explain are still found, so that the error can say what is wrong with them.
  // More rows also show the decimal mark better.
  if (!start || !hints.piped) text = peek_head(file, io::count_lines(text) + 1);
  if (!start) start = infer_start(text, hints);
  if (!start) io::reject_at({file.path()}, "has no rows");

  const Head head(text, start->dialect);
  const Head::Record& first = head.records[start->record];
  Layout layout{start->dialect, head.notation, start->width};
  if (start->header) {
    layout.names.assign(first.values.begin(), first.values.end());
    if (layout.names.size() > layout.width) layout.names.resize(std::max(layout.width, first.filled()));
  }
  for (std::size_t index = 0; index < start->record; ++index) {
    const Head::Record& title = head.records[index];
    const io::Place place{file.path(), file.line() + io::count_lines(text.substr(0, title.start))};
    const std::string_view line = io::trim(text.substr(title.start, title.end - title.start));
    const std::string_view words = title.filled() == 1 ? title.values[0] : line;
    file.warnings().add(place, title.comment
                                   ? "skipped a comment"
                                   : fmt::format("skipped {}, above the table", io::excerpt(words)));
  }
  file.skip(first.start);
  if (start->guessed) {
    file.warnings().add({file.path(), file.line()},
                        start->header ? "taken as a header; if it is data, give " OPTION("header=no")
                                      : "taken as data; if it is a header, give " OPTION("header=yes"));
  }
  if (!start->header && hints.schema == nullptr && first.values.size() > layout.width) {
    file.warnings().add({file.path()},
                        fmt::format("is empty after column {}, which is taken as its last", layout.width),
                        false);
  }
  if (start->header && layout.names.size() + 1 == layout.width) {
    file.warnings().add({file.path(), file.line()},
                        "the header is one name short, so the first column is called 1");
  }
  if (start->header) file.skip(first.end - first.start);
  layout.first_line = file.line() - (start->header && file.is_sheet() ? first.line_feeds - 1 : 0);
  return layout;
}

}  // namespace equirun::table
