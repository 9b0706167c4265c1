#include <algorithm>

#include "lib/base/number.hpp"
#include "lib/data/table/formats.hpp"
#include "lib/data/table/limits.hpp"

namespace equirun::table {
namespace {

constexpr std::string_view label_name = "label";

/// Takes the label from the front of a row, and drops the comment from its end.
std::string_view take_label(std::string_view& line) {
  line = line.substr(0, line.find('#'));
  std::string_view rest = line;
  const std::string_view label = io::take_token(rest);
  if (label.find(':') != std::string_view::npos) return {};
  line = rest;
  return label;
}

/// The indices that the columns after the label stand for. scikit-learn counts from 0, and LIBSVM from 1.
struct IndexRange {
  std::uint64_t first = 1;
  std::uint64_t end = 1;
  bool beyond = false;  ///< Some index is above the limit.

  /// Returns false for a blank line or a comment. Faults are left for the reading of the row to report.
  bool include(std::string_view line) {
    const bool labelled = !take_label(line).empty();
    const bool is_row = labelled || !io::trim(line).empty();
    for (std::string_view pair = io::take_token(line); !pair.empty(); pair = io::take_token(line)) {
      const std::optional<std::uint64_t> index = io::parse_index(io::take_until(pair, ':'));
      beyond |= index > max_features;
      if (!index || *index > max_features) continue;
      first = std::min(first, *index);
      end = std::max(end, *index + 1);
    }
    return is_row;
  }
};

IndexRange find_indices(io::TextFile& file, const std::string& encoding) {
  IndexRange range;
  if (is_piped(file.path())) {
    for (std::size_t lines = 0, seen = 0, rows = 0; rows < piped_survey_rows;) {
      const std::string_view text = file.peek_lines(lines += piped_survey_rows - rows);
      if (text.size() == seen) break;
      for (std::string_view rest = text.substr(std::exchange(seen, text.size())); !rest.empty();)
        rows += range.include(io::take_until(rest, '\n')) ? 1 : 0;
    }
    return range;
  }
  io::Warnings repeated_later;
  TextCursor text(io::TextFile(file.path(), {encoding}, repeated_later));
  while (text.has_record(true)) range.include(io::take_until(text.rest, '\n'));
  return range;
}

class LibsvmSource final : public Source {
 public:
  LibsvmSource(io::TextFile file, const std::string& encoding, const TableSchema* schema)
      : Source(file.path()), text_(std::move(file)) {
    heading_.description = "LIBSVM";
    heading_.named = heading_.sparse = true;
    if (schema != nullptr) {
      adopt_columns(*schema);
    } else {
      const IndexRange range = find_indices(text_.file, encoding);
      use(range);
      for (Row row; range.beyond && LibsvmSource::next(row, true);)
        continue;  // Throws at the row with that index.
    }
  }

  void adopt_columns(const TableSchema& schema) override {
    const std::uint64_t first = has_libsvm_columns(schema) && schema.columns[1].name == "0" ? 0 : 1;
    use({first, first + schema.columns.size() - 1});
    if (has_libsvm_columns(schema)) return;
    // For a schema from another format, the indices count the columns other than the target.
    const auto target = std::ranges::find(schema.columns, TableColumn::Role::target, &TableColumn::role);
    heading_.names = {target->name};
    for (const TableColumn& column : schema.columns) {
      if (&column != &*target) heading_.names.push_back(column.name);
    }
  }

  bool next(Row& row, bool wait) override {
    std::string_view line;
    if (!text_.take_line(line, row.line, '#', wait)) return false;
    const io::Place place{heading_.path, row.line};
    row.cells.assign(heading_.names.size(), Cell{0});
    row.cells[0] = parse_cell(take_label(line));
    for (std::string_view pair = io::take_token(line); !pair.empty(); pair = io::take_token(line)) {
      std::string_view value = pair;
      const std::string_view key = io::take_until(value, ':');
      const std::optional<std::uint64_t> index = io::parse_index(key);
      if (key == "qid") {
        text_.file.warnings().add(place, "left out a qid");
      } else if (!index || value.empty()) {
        io::reject_at(place, "has {} where a pair such as 3:0.5 should be", io::excerpt(pair));
      } else if (*index > max_features) {
        io::reject_at(place, "has {}, beyond the limit of {} features", io::excerpt(pair), max_features);
      } else if (*index < range_.first) {
        io::reject_at(place, "has {}, but the indices were taken to start at 1", io::excerpt(pair));
      } else if (*index >= range_.end) {
        text_.file.warnings().add(
            place, fmt::format("left out an index above the model's last, {}", range_.end - 1));
      } else {
        Cell& cell = row.cells[1 + *index - range_.first];
        if (!cell.text.empty()) io::reject_at(place, "has the index {} twice", *index);
        cell = parse_cell(value);
      }
    }
    return true;
  }

  [[nodiscard]] double share_read() const override { return text_.file.share_read(); }

 private:
  void use(IndexRange range) {
    range_ = range;
    heading_.names = {std::string(label_name)};
    for (std::uint64_t index = range.first; index < range.end; ++index)
      heading_.names.push_back(std::to_string(index));
    heading_.types.assign(heading_.names.size(), Heading::Type::number);
    heading_.types[0] = Heading::Type::undeclared;
  }

  TextCursor text_;
  IndexRange range_;
};

}  // namespace

bool is_libsvm_row(std::string_view line) {
  take_label(line);
  std::string_view pair = io::take_token(line);
  const std::string_view key = io::take_until(pair, ':');
  // A time of day, such as 09:30, is no pair.
  const bool padded = key.size() > 1 && key.front() == '0';
  return (key == "qid" || (io::parse_index(key) && !padded)) && parse_cell(pair).is_number();
}

bool has_libsvm_columns(const TableSchema& schema) {
  const std::vector<TableColumn>& columns = schema.columns;
  if (columns.size() < 2 || columns[0].name != label_name) return false;
  const std::size_t first = columns[1].name == "0" ? 0 : 1;
  for (std::size_t index = 1; index < columns.size(); ++index) {
    if (columns[index].name != std::to_string(first + index - 1)) return false;
  }
  return true;
}

std::unique_ptr<Source> open_libsvm(io::TextFile file, const std::string& encoding,
                                    const TableSchema* schema) {
  return std::make_unique<LibsvmSource>(std::move(file), encoding, schema);
}

}  // namespace equirun::table
