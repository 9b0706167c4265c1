#include <algorithm>
#include <map>
#include <set>

#include "lib/base/ascii.hpp"
#include "lib/data/io/table_layout.hpp"
#include "lib/data/table/head.hpp"

namespace equirun::table {
namespace {

/// What most records of a head look like.
class Body {
 public:
  Body(std::string_view text, io::Dialect dialect) : head_(text, dialect) {
    std::map<std::size_t, std::size_t> by_size;
    std::size_t usual = 0;
    for (const Head::Record& record : head_.records) {
      if (record.comment) continue;
      if (++by_size[record.values.size()] > by_size[usual] || usual <= 1) usual = record.values.size();
      ++records_;
    }
    for (const Head::Record& record : head_.records) {
      if (record.values.size() != usual || record.comment) continue;
      rows_.push_back(&record);
      width_ = std::max(width_, record.filled());  // Delimiters at the end of every line add no column.
    }
    numeric_.resize(width_);
    for (std::size_t column = 0; column < width_; ++column) {
      std::size_t numbers = 0;
      std::size_t texts = 0;
      for (const Head::Record* row : rows_) {
        const Cell cell = head_.notation.parse(row->values[column]);
        numbers += cell.is_number() ? 1 : 0;
        texts += cell.is_text() ? 1 : 0;
      }
      numeric_[column] = numbers > 0 && numbers + 1 >= 2 * texts;
    }
  }

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] bool is_regular() const { return width_ > 1 && 2 * rows_.size() >= records_; }
  [[nodiscard]] std::size_t numeric_columns() const { return std::ranges::count(numeric_, true); }

  /// Whether a field of the last row holds several numbers, as if blanks separated the columns.
  [[nodiscard]] bool joins_numbers() const {
    return std::ranges::any_of(rows_.back()->values, [&](std::string_view value) {
      return !head_.notation.parse(value).is_number() && parse_cell(io::take_token(value)).is_number() &&
             parse_cell(io::take_token(value)).is_number();
    });
  }

  [[nodiscard]] TableStart start(std::optional<bool> header) const {
    const std::vector<Head::Record>& records = head_.records;
    auto found = std::ranges::find_if(records, [&](const Head::Record& record) { return is_row(record); });
    const Head::Record& first = found == records.end() ? *rows_.front() : *found;
    const auto index = static_cast<std::size_t>(&first - records.data());
    TableStart start{.dialect = head_.dialect, .width = width_, .record = index};
    const std::optional<std::size_t> above = head_.find_header(index, width_);
    const bool remark = above && records[*above].comment && head_.dialect.delimiter == ' ';
    if (above && header.value_or(!remark)) {
      start.record = *above;
      start.header = true;
    } else if (header != false && index > 0 && names_one_more(records[index - 1])) {
      start = {head_.dialect, width_ + 1, index - 1, true};  // The first row is then reported as too short.
    } else if (header) {
      // With --header no, a line that looks like one is a row, and is reported if it cannot be.
      if (above && !records[*above].comment && records[*above].values.size() >= width_) start.record = *above;
      start.header = *header;
    } else if (first.values.size() >= width_) {
      judge_first_row(first, start);
    }
    return start;
  }

 private:
  /// Whether `record` has the values that rows have. It may be ragged, so that this is reported.
  [[nodiscard]] bool is_row(const Head::Record& record) const {
    if (record.comment) return false;
    std::size_t usual = 0;
    std::size_t strange = 0;
    for (std::size_t column = 0; column < std::min(width_, record.values.size()); ++column) {
      const Cell cell = head_.notation.parse(record.values[column]);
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

  [[nodiscard]] bool names_one_more(const Head::Record& record) const {
    return !record.comment && head_.dialect.delimiter != ' ' && width_ > 2 && record.filled() == width_ + 1;
  }

  [[nodiscard]] bool recurs(const Head::Record& record, std::size_t column) const {
    return std::ranges::any_of(rows_, [&](const Head::Record* row) {
      return row->values[column] == record.values[column] && row->values != record.values;
    });
  }

  [[nodiscard]] bool has_few_values(std::size_t column) const {
    std::set<std::string_view> values;
    for (const Head::Record* row : rows_) values.insert(row->values[column]);
    return 4 * values.size() <= rows_.size();
  }

  /// Whether `record` is 0, 1, 2 and so on, as pandas heads a table without names, and hardly by chance.
  [[nodiscard]] bool counts_columns(const Head::Record& record) const {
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
  void judge_first_row(const Head::Record& first, TableStart& start) const {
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
    if (counts_columns(first)) {
      start.header = start.guessed = true;
    } else if (numeric_columns() > 0) {
      start.guessed = known == 0 && strange > 0;
    } else {
      start.header = known == 0 || strange > 2 * known;
      start.guessed = start.header ? strange < 2 || known > 0 : strange > known;
    }
  }

  Head head_;
  std::size_t records_ = 0;                ///< Other than comments.
  std::vector<const Head::Record*> rows_;  ///< The records of the usual size.
  std::size_t width_ = 0;
  std::vector<bool> numeric_;
};

std::string_view without_leading_comments(std::string_view text) {
  for (std::string_view rest = text; !rest.empty(); text = rest) {
    const std::string_view line = io::trim(io::take_until(rest, '\n'));
    if (!line.empty() && !is_comment(line)) break;
  }
  return text;
}

}  // namespace

std::optional<TableStart> infer_start(std::string_view text, const LayoutHints& hints) {
  const io::Dialect dialect =
      hints.delimiter == ' '
          ? io::Dialect{' '}
          : io::detect_layout(without_leading_comments(text), {.delimiter = hints.delimiter}).dialect;
  const Body delimited(text, dialect);
  if (delimited.width() == 0) return std::nullopt;
  if (!hints.delimiter && (delimited.width() == 1 || delimited.joins_numbers())) {
    const Body spaced(text, {' '});
    if (spaced.is_regular() &&
        (delimited.width() == 1 || spaced.numeric_columns() > delimited.numeric_columns()))
      return spaced.start(hints.header);
  }
  return delimited.start(hints.header);
}

}  // namespace equirun::table
