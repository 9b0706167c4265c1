// Delimited text and sheets. io/table_layout.hpp reads the layout; this adds what a model's schema tells of it.
#include <algorithm>
#include <tuple>
#include <unordered_set>

#include "lib/data/io/normal_form.hpp"
#include "lib/data/table/binding.hpp"
#include "lib/data/table/formats.hpp"

namespace equirun::table {
namespace {

/// Finds where a table starts from the names and categories of a schema. One row is enough for that.
class Recogniser {
 public:
  Recogniser(const TableSchema& schema, std::optional<bool> header) : schema_(schema), header_(header) {
    labels_.insert(schema_.classes.begin(), schema_.classes.end());
    for (const TableColumn& column : schema_.columns) {
      labels_.insert(column.categories.begin(), column.categories.end());
      if (schema_.named) names_.insert(io::folded(column.name));
    }
  }

  struct Finding {
    io::Dialect dialect;
    io::TableStart start;
    bool complete = true;  ///< False for a header with no row after it yet.
    /// Of two dialects, the higher wins: names found, a usual width, fewer strange fields, more values.
    std::tuple<std::size_t, bool, std::ptrdiff_t, std::size_t> rank;
  };

  [[nodiscard]] std::optional<Finding> find(const io::TableHead& head) const {
    const io::Notation notation = head.notation();
    for (std::size_t index = 0; index < head.records.size(); ++index) {
      const io::TableHead::Record& record = head.records[index];
      const std::size_t values = record.comment ? 0 : count_values(record, notation);
      const std::size_t names = header_ == false ? 0 : count_names(record);
      const std::size_t width = width_of(record);
      const bool fits = is_usual_width(schema_, width);
      if (names > 0 && is_header(record, names, values)) return at_header(head, index, names);
      if (names > 2 && fits && holds_only_names(record)) {
        Finding header = at_header(head, index, names);
        header.start.guessed = !header_;
        return header;
      }
      const std::size_t written =
          record.values.size() - std::ranges::count(record.values, std::string_view());
      // A line of another width is a row only if it is nearly all values, and is then reported.
      const bool is_row = fits ? 3 * values >= written : 4 * values > 3 * written;
      if (!is_row && !(fits && header_ == false && !record.comment && written == width)) continue;

      Finding row{
          .dialect = head.dialect, .start = {width, index}, .rank = {0, fits, values - written, values}};
      const std::optional<std::size_t> above = head.find_header(index, width);
      const bool remark = above && head.records[*above].comment;
      if (above && !remark && header_ != false) row.start.record = *above;
      row.start.header = header_.value_or(above && !remark);
      row.start.guessed = row.start.header && !header_ && !has_numbers();
      return row;
    }
    return std::nullopt;
  }

 private:
  /// How many fields a row could hold: numbers, missing values, and known categories and classes.
  [[nodiscard]] std::size_t count_values(const io::TableHead::Record& record,
                                         const io::Notation& notation) const {
    return std::ranges::count_if(record.values, [&](std::string_view value) {
      return !value.empty() && (!notation.parse(value).is_text() || labels_.contains(value));
    });
  }

  [[nodiscard]] std::size_t count_names(const io::TableHead::Record& record) const {
    return std::ranges::count_if(record.values,
                                 [&](std::string_view value) { return names_.contains(io::folded(value)); });
  }

  [[nodiscard]] bool is_header(const io::TableHead::Record& record, std::size_t names,
                               std::size_t values) const {
    if (names > values)
      return 2 * names >= std::min(record.filled(), names_.size()) && (names > 1 || names_.size() <= 2);
    // Names such as 0, 1, 2 could be a row's values, unless they come just as the schema has them.
    auto column = schema_.columns.begin();
    for (std::size_t index = 0; index < record.filled(); ++index) {
      if (record.values[index].empty()) continue;
      column = std::find_if(column, schema_.columns.end(),
                            [&](const TableColumn& known) { return known.name == record.values[index]; });
      if (column++ == schema_.columns.end()) return false;
    }
    return names > 2 && is_usual_width(schema_, record.filled());
  }

  /// Whether its fields are distinct names of the schema, in any order.
  [[nodiscard]] bool holds_only_names(const io::TableHead::Record& record) const {
    const std::unordered_set<std::string_view> distinct(record.values.begin(), record.values.end());
    return distinct.size() == record.values.size() && count_names(record) == distinct.size();
  }

  [[nodiscard]] Finding at_header(const io::TableHead& head, std::size_t index, std::size_t names) const {
    Finding header{.dialect = head.dialect,
                   .start = {head.records[index].filled(), index, true},
                   .rank = {names, true, 0, 0}};
    // The schema's first column had no name. Only a row can show whether this table has that column too.
    if (schema_.columns.front().name == "1" && !head.records[index].values[0].empty()) {
      header.complete = index + 1 < head.records.size();
      if (header.complete && head.records[index + 1].values.size() > head.records[index].values.size())
        ++header.start.width;
    }
    return header;
  }

  /// Empty fields at the end are columns only as far as the schema expects them.
  [[nodiscard]] std::size_t width_of(const io::TableHead::Record& record) const {
    std::size_t width = record.values.size();
    while (width > record.filled() && !is_usual_width(schema_, width)) --width;
    return width;
  }

  [[nodiscard]] bool has_numbers() const {
    return std::ranges::any_of(schema_.columns, [](const TableColumn& column) {
      return column.role == TableColumn::Role::feature && column.categories.empty();
    });
  }

  const TableSchema& schema_;
  std::optional<bool> header_;
  std::unordered_set<std::string_view> labels_;
  std::unordered_set<std::string> names_;
};

/// Takes a line at a time, so that a pipe is not kept waiting and a file is read as a pipe would be.
/// Leaves `text` at the lines that it took.
std::optional<Recogniser::Finding> await_start(io::TextFile& file, const io::TableOptions& options,
                                               const TableSchema& schema, std::string_view& text) {
  constexpr std::size_t max_title_lines = 50;
  const Recogniser recogniser(schema, options.header);
  for (std::size_t lines = 1; lines <= max_title_lines; ++lines) {
    text = file.peek_lines(lines);
    const bool ended = io::count_lines(text) < lines;
    const auto inside_quotes = [&](char usual) {
      return io::records_end(text, {options.delimiter.value_or(usual)}) < text.size();
    };
    if (!ended && (inside_quotes(',') || inside_quotes(';'))) continue;
    std::optional<Recogniser::Finding> best;
    for (const char delimiter : options.delimiter ? std::string(1, *options.delimiter) : ",;\t| ") {
      const auto found = recogniser.find(io::TableHead(text, {delimiter}, true));
      if (found && (!best || found->rank > best->rank)) best = found;
    }
    if (ended || (best && best->complete)) return best;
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
      if (!io::is_comment(line) || !io::is_comment(file.peek_lines(2).substr(size))) return;
      file.warnings().add({file.path(), file.line()}, "skipped a comment");
    }
    file.skip(size);
  }
}

/// The first lines, but fewer of very long ones. They are the same for a file and a pipe.
std::string_view peek_head(io::TextFile& file, std::size_t least_lines) {
  constexpr std::size_t head_lines = 200;
  std::size_t lines = std::max(least_lines, head_lines / 8);
  while (lines < head_lines && file.peek_lines(lines).size() < io::TextFile::chunk_bytes / 4) lines *= 2;
  return file.peek_lines(lines);
}

io::TableHead read_head(io::TextFile& file, const io::TableOptions& options, const TableSchema* schema) {
  skip_preamble(file);
  std::string_view text;
  const auto known = schema != nullptr ? await_start(file, options, *schema, text) : std::nullopt;
  // More rows show the decimal mark better.
  if (!known || !is_piped(file.path())) text = peek_head(file, io::count_lines(text) + 1);
  // Rows that the schema does not explain are still found, so that the error can say what is wrong with them.
  if (!known) return io::detect_layout(text, options);
  io::TableHead head(text, known->dialect, true);
  head.start = known->start;
  // A quote that was left open may swallow that record, once more lines follow.
  if (head.start.record >= head.records.size()) return io::detect_layout(text, options);
  return head;
}

std::string describe_layout(const io::TableLayout& layout, const io::Notation& notation, bool is_sheet) {
  const char delimiter = layout.dialect.delimiter;
  std::string text = is_sheet            ? "xlsx"
                     : delimiter == ','  ? "CSV"
                     : delimiter == '\t' ? "TSV"
                     : delimiter == ' '  ? "space-separated"
                     : delimiter == ';'  ? "semicolon-separated"
                                         : "separated by " + io::excerpt({&delimiter, 1});
  if (notation.has_decimal_commas()) text += " (decimal commas)";
  return text + (layout.names.empty() ? ", no header" : " with a header");
}

class SeparatedSource final : public Source {
 public:
  SeparatedSource(io::TextFile file, const io::TableHead& head)
      : Source(file.path()), text_(std::move(file)), notation_(head.notation()), layout_(text_.file, head) {
    const bool is_sheet = text_.file.is_sheet();
    heading_.description = describe_layout(layout_, notation_, is_sheet);
    heading_.named = head.start.header;
    heading_.names = layout_.names;
    set_width(layout_.width);
    text_.line = text_.file.line();
    // In a sheet, a line is a row, even if its cells have several.
    if (is_sheet && head.start.header) text_.line -= head.records[head.start.record].line_feeds - 1;
  }

  bool next(Row& row, bool wait) override {
    while (text_.has_record(wait, whole_records_)) {
      const io::Place place{heading_.path, text_.line};
      strings_.clear();
      const bool is_row = layout_.take_row(text_.rest, layout_.width, place, fields_, strings_);
      text_.line += text_.file.is_sheet() ? 1 : fields_.line_feeds;
      if (!is_row) continue;
      row.line = place.line;
      row.cells.resize(layout_.width);
      std::string_view guess;
      for (std::size_t column = 0; column < layout_.width; ++column)
        row.cells[column] = notation_.parse(fields_.values[column], guess);
      if (!guess.empty()) text_.file.warnings().add(place, std::string(guess));
      if (!row.cells[0].is_number() &&
          io::is_one_of(row.cells[0].text, {"total", "totals", "total:", "grand total", "sum"}))
        text_.file.warnings().add(place, "looks like a row of totals, but is read like any other");
      return true;
    }
    return false;
  }

  [[nodiscard]] double share_read() const override { return text_.file.share_read(); }

 private:
  TextCursor text_;
  io::Notation notation_;
  io::TableLayout layout_;
  io::TextFile::RecordsEnd whole_records_ = layout_.whole_records();
  io::Fields fields_;
  std::deque<std::string> strings_;
};

}  // namespace

std::unique_ptr<Source> open_separated(io::TextFile file, const io::TableOptions& options,
                                       const TableSchema* schema) {
  const io::TableHead head = read_head(file, options, schema);
  const io::TableStart& start = head.start;
  if (start.width == 0) io::reject_at({file.path()}, "has no rows");
  if (!start.header && schema == nullptr && head.records[start.record].values.size() > start.width) {
    file.warnings().add({file.path()},
                        fmt::format("is empty after column {}, which is taken as its last", start.width),
                        false);
  }
  return std::make_unique<SeparatedSource>(std::move(file), head);
}

}  // namespace equirun::table
