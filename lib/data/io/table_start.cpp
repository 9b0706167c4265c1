// Detects a table's delimiter, its first row and its header.
#include <algorithm>
#include <set>
#include <span>
#include <tuple>

#include "lib/base/ascii.hpp"
#include "lib/data/io/normal_form.hpp"
#include "lib/data/io/table_layout.hpp"

namespace equirun::io {
namespace {

using HeadRecord = TableHead::Record;

/// Finds the start without looking at the types of values. It is the record with the known column's name, which is
/// then the header, or else the first record that is as wide as the table.
TableStart start_by_shape(const TableHead& head, const TableOptions& options) {
  constexpr std::size_t max_titles = 20;
  if (head.usual_size == 0) return {};
  std::size_t usual_filled = 0;
  for (const HeadRecord& record : head.records) {
    if (!record.comment && record.values.size() == head.usual_size)
      usual_filled = std::max(usual_filled, record.filled());
  }
  const bool may_have_header = options.header.value_or(true);
  const std::string known = may_have_header ? folded(options.known_column) : "";
  const auto has_name = [&](const HeadRecord& record) {
    return !known.empty() && !parse_cell(known).is_number() &&
           std::ranges::any_of(record.values, [&](auto value) {
             return value.size() <= 4 * known.size() && folded(value) == known;
           });
  };
  // A spreadsheet pads a title with delimiters, so the number of fields alone does not tell it from a header.
  const auto spans_table = [&](const HeadRecord& record) {
    if (record.comment || (may_have_header && record.filled() == 1 && usual_filled > 1)) return false;
    return record.values.size() == head.usual_size || record.filled() >= usual_filled;
  };
  const auto top = std::ranges::find(head.records, false, &HeadRecord::comment);
  const auto end = top + std::min<std::ptrdiff_t>(head.records.end() - top, max_titles + 1);
  TableStart start;
  const auto find = [&](auto test) {
    const auto found = std::find_if(top, end, test);
    start.record = (found == end ? top : found) - head.records.begin();
    return found != end;
  };
  start.header = find([&](const HeadRecord& record) { return has_name(record) && spans_table(record); }) ||
                 find(has_name);
  if (!start.header) find(spans_table);
  const HeadRecord& first = head.records[start.record];
  start.width = std::max(first.filled(), std::min(first.values.size(), head.usual_size));
  return start;
}

bool has_stray_quotes(const TableHead& head) {
  return std::ranges::any_of(
      head.records, [](const HeadRecord& record) { return !record.comment && !record.misquoted.empty(); });
}

TableHead split_head(std::string_view text, char delimiter, const TableOptions& options) {
  TableHead head(text, {delimiter}, options.typed);
  // Many programs write tab-separated text without quoting. One stray quote shows that of the whole file.
  if (delimiter == '\t' && has_stray_quotes(head)) head = TableHead(text, {delimiter, false}, options.typed);
  head.start = start_by_shape(head, options);
  return head;
}

/// The likelier delimiter has the higher rank.
auto delimiter_rank(const TableHead& head) {
  const std::size_t width = head.start.width;
  const auto fitting = std::ranges::count_if(head.records, [&](const HeadRecord& record) {
    return !record.comment && record.values.size() >= width && record.filled() <= width;
  });
  const double share = static_cast<double>(fitting) / static_cast<double>(head.records.size() + 1);
  return std::tuple(head.start.header, width > 1, share, !has_stray_quotes(head));
}

TableHead choose_delimiter(std::string_view text, const TableOptions& options) {
  if (options.delimiter) return split_head(text, *options.delimiter, options);
  // Excel takes a first line of "sep=;" as the delimiter. That line is then skipped like any title.
  if (text.starts_with("sep=") && text.size() > 5 && text[5] == '\n')
    return split_head(text, text[4], options);
  TableHead best = split_head(text, ',', options);
  // Commas are the likeliest to be part of a value, so they lose a tie.
  for (const char delimiter : {'|', ';', '\t'}) {
    TableHead other = split_head(text, delimiter, options);
    if (other.start.width > 1 && delimiter_rank(other) >= delimiter_rank(best)) best = std::move(other);
  }
  return best;
}

/// What the columns of a head hold, by which a header is told from a row. The head must have a table.
class ColumnProfile {
 public:
  /// Leaves out the first `titles` records.
  explicit ColumnProfile(const TableHead& head, std::size_t titles = 0)
      : head_(head), notation_(head.notation()) {
    std::size_t usual = head.usual_size;
    // Titles may outnumber the rows of a short table.
    for (const HeadRecord& record : head.records) {
      if (head.usual_size == 1 && !record.comment) usual = record.values.size();
    }
    for (const HeadRecord& record : std::span(head.records).subspan(titles)) {
      if (record.values.size() != usual || record.comment) continue;
      rows_.push_back(&record);
      width_ = std::max(width_, record.filled());  // Delimiters at the end of every line add no column.
    }
    numeric_.resize(width_);
    for (std::size_t column = 0; column < width_; ++column) {
      std::size_t numbers = 0;
      std::size_t texts = 0;
      for (const HeadRecord* row : rows_) {
        const Cell cell = notation_.parse(row->values[column]);
        numbers += cell.is_number() ? 1 : 0;
        texts += cell.is_text() ? 1 : 0;
      }
      numeric_[column] = numbers > 0 && numbers + 1 >= 2 * texts;
    }
  }

  /// Whether the same text might be better split at blanks: it is one column, or a field holds several numbers.
  [[nodiscard]] bool suggests_blanks() const {
    return width_ == 1 || std::ranges::any_of(rows_.back()->values, [&](std::string_view value) {
             return !notation_.parse(value).is_number() && parse_cell(take_token(value)).is_number() &&
                    parse_cell(take_token(value)).is_number();
           });
  }

  [[nodiscard]] bool is_better_than(const ColumnProfile& other) const {
    const auto records = std::ranges::count(head_.records, false, &HeadRecord::comment);
    return width_ > 1 && 2 * std::ssize(rows_) >= records &&
           (other.width_ == 1 || numeric_columns() > other.numeric_columns());
  }

  /// Above free text, a header is a record of short names that do not come again.
  void judge_names(TableStart& start) const {
    const HeadRecord& first = head_.records[start.record];
    start.header = true;
    for (std::size_t column = 0; column < first.filled(); ++column) {
      const std::string_view value = first.values[column];
      if (value.size() > 40 || std::ranges::count_if(value, is_space) > 3 ||
          notation_.parse(value).is_number() || (!value.empty() && column < width_ && recurs(first, column)))
        start.header = false;
    }
    start.guessed = !start.header || numeric_columns() == 0;
  }

  /// For typed columns: the first record whose values suit them, or the header above that.
  [[nodiscard]] TableStart start_by_types(std::optional<bool> header) const {
    const std::vector<HeadRecord>& records = head_.records;
    const auto found =
        std::ranges::find_if(records, [&](const HeadRecord& record) { return is_row(record); });
    const HeadRecord& first = found == records.end() ? *rows_.front() : *found;
    const auto index = static_cast<std::size_t>(&first - records.data());
    TableStart start{width_, index};
    const std::optional<std::size_t> above = head_.find_header(index, width_);
    const bool remark = above && records[*above].comment && head_.dialect.delimiter == ' ';
    if (above && header.value_or(!remark)) {
      start = {width_, *above, true};
    } else if (header != false && index > 0 && has_one_name_more(records[index - 1])) {
      start = {width_ + 1, index - 1, true};  // The first row is then reported as too short.
    } else if (header) {
      // If the user says that there is no header, a line that looks like one is read as a row.
      if (above && !records[*above].comment && records[*above].values.size() >= width_) start.record = *above;
      start.header = *header;
    } else if (first.values.size() >= width_) {
      judge_categories(first, start);
    }
    return start;
  }

 private:
  [[nodiscard]] std::size_t numeric_columns() const { return std::ranges::count(numeric_, true); }

  /// Whether `record` has the values that rows have. A ragged one counts too, so that it is reported and not skipped.
  [[nodiscard]] bool is_row(const HeadRecord& record) const {
    if (record.comment) return false;
    std::size_t usual = 0;
    std::size_t strange = 0;
    for (std::size_t column = 0; column < std::min(width_, record.values.size()); ++column) {
      const Cell cell = notation_.parse(record.values[column]);
      if (cell.is_missing()) continue;
      if ((numeric_[column] && cell.is_number()) || recurs(record, column)) {
        ++usual;
      } else if (numeric_[column]) {
        ++strange;
      }
    }
    const bool fits = record.values.size() >= width_ && record.filled() <= width_;
    if (usual == 0) return strange == 0 && fits && (record.filled() > 1 || width_ == 1);
    return usual > strange || (usual == strange && record.filled() + 1 >= width_);
  }

  [[nodiscard]] bool has_one_name_more(const HeadRecord& record) const {
    return !record.comment && head_.dialect.delimiter != ' ' && width_ > 2 && record.filled() == width_ + 1;
  }

  /// Whether another row has the same value in that column. A repeat of the whole record may be a second header.
  [[nodiscard]] bool recurs(const HeadRecord& record, std::size_t column) const {
    return std::ranges::any_of(rows_, [&](const HeadRecord* row) {
      return row->values[column] == record.values[column] && row->values != record.values;
    });
  }

  [[nodiscard]] bool has_few_values(std::size_t column) const {
    std::set<std::string_view> values;
    for (const HeadRecord* row : rows_) values.insert(row->values[column]);
    return 4 * values.size() <= rows_.size();
  }

  /// Whether `record` is 0, 1, 2 and so on, as pandas heads a table without names, and is unlikely to be data.
  [[nodiscard]] bool numbers_the_columns(const HeadRecord& record) const {
    const std::size_t skipped = record.values[0].empty() ? 1 : 0;
    for (std::size_t column = skipped; column < width_; ++column) {
      const bool names_last = column + 1 == width_ && parse_cell(record.values[column]).is_text();
      if (record.values[column] != std::to_string(column - skipped) && !names_last) return false;
    }
    const auto has_fraction = [](std::string_view value) {
      return value.find('.') != std::string_view::npos;
    };
    return width_ > 8 || (width_ > 2 && std::ranges::any_of(rows_.back()->values, has_fraction));
  }

  /// Where the numbers do not tell a header from a row, the categories may: a name does not come again.
  void judge_categories(const HeadRecord& first, TableStart& start) const {
    std::size_t known = 0;
    std::size_t strange = 0;
    for (std::size_t column = 0; column < width_; ++column) {
      if (numeric_[column] || first.values[column].empty()) continue;
      if (recurs(first, column)) {
        ++known;
      } else if (has_few_values(column)) {
        ++strange;
      }
    }
    if (numbers_the_columns(first)) {
      start.header = start.guessed = true;
    } else if (numeric_columns() > 0) {
      start.guessed = known == 0 && strange > 0;
    } else {
      start.header = known == 0 || strange > 2 * known;
      start.guessed = start.header ? strange < 2 || known > 0 : strange > known;
    }
  }

  const TableHead& head_;
  Notation notation_;
  std::vector<const HeadRecord*> rows_;  ///< The records of the usual size.
  std::size_t width_ = 0;
  std::vector<bool> numeric_;
};

}  // namespace

TableHead detect_layout(std::string_view text, const TableOptions& options) {
  TableHead head = choose_delimiter(text, options);
  if (head.start.width == 0 || head.start.header) return head;
  if (!options.typed) {
    if (options.header) {
      head.start.header = *options.header;
    } else {
      ColumnProfile(head, head.start.record).judge_names(head.start);
    }
    return head;
  }
  const ColumnProfile columns(head);
  if (!options.delimiter && columns.suggests_blanks()) {
    TableHead spaced(text, {' '}, true);
    if (const ColumnProfile other(spaced); other.is_better_than(columns)) {
      spaced.start = other.start_by_types(options.header);
      return spaced;
    }
  }
  head.start = columns.start_by_types(options.header);
  return head;
}

}  // namespace equirun::io
