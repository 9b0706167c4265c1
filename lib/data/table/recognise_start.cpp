#include <algorithm>
#include <tuple>
#include <unordered_set>

#include "lib/base/ascii.hpp"
#include "lib/data/io/normal_form.hpp"
#include "lib/data/table/binding.hpp"
#include "lib/data/table/head.hpp"

namespace equirun::table {
namespace {

/// Tells a schema's header and rows from other lines.
class Recogniser {
 public:
  explicit Recogniser(const LayoutHints& hints) : schema_(*hints.schema), header_(hints.header) {
    labels_.insert(schema_.classes.begin(), schema_.classes.end());
    for (const TableColumn& column : schema_.columns) {
      labels_.insert(column.categories.begin(), column.categories.end());
      if (schema_.named) names_.insert(io::folded(column.name));
    }
  }

  struct Finding {
    TableStart start;
    bool complete = true;  ///< False for a header with no row after it yet.
    /// Of two dialects, the higher wins: names found, a usual width, fewer strange fields, more values.
    std::tuple<std::size_t, bool, std::ptrdiff_t, std::size_t> rank;
  };

  [[nodiscard]] std::optional<Finding> find(const Head& head) const {
    for (std::size_t index = 0; index < head.records.size(); ++index) {
      const Head::Record& record = head.records[index];
      const std::size_t values = record.comment ? 0 : count_values(record, head.notation);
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

      Finding row{.start = {head.dialect, width, index}, .rank = {0, fits, values - written, values}};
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
  [[nodiscard]] std::size_t count_values(const Head::Record& record, const Notation& notation) const {
    return std::ranges::count_if(record.values, [&](std::string_view value) {
      return !value.empty() && (!notation.parse(value).is_text() || labels_.contains(value));
    });
  }

  [[nodiscard]] std::size_t count_names(const Head::Record& record) const {
    return std::ranges::count_if(record.values,
                                 [&](std::string_view value) { return names_.contains(io::folded(value)); });
  }

  [[nodiscard]] bool is_header(const Head::Record& record, std::size_t names, std::size_t values) const {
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

  /// Each once, in any order.
  [[nodiscard]] bool holds_only_names(const Head::Record& record) const {
    const std::unordered_set<std::string_view> distinct(record.values.begin(), record.values.end());
    return distinct.size() == record.values.size() && count_names(record) == distinct.size();
  }

  [[nodiscard]] Finding at_header(const Head& head, std::size_t index, std::size_t names) const {
    Finding header{.start = {head.dialect, head.records[index].filled(), index, true},
                   .rank = {names, true, 0, 0}};
    // Only a row shows whether the first column is there without a name, as it was for the schema.
    if (schema_.columns.front().name == "1" && !head.records[index].values[0].empty()) {
      header.complete = index + 1 < head.records.size();
      if (header.complete && head.records[index + 1].values.size() > head.records[index].values.size())
        ++header.start.width;
    }
    return header;
  }

  /// Empty fields at the end are columns only as far as the schema expects them.
  [[nodiscard]] std::size_t width_of(const Head::Record& record) const {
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

}  // namespace

std::optional<TableStart> recognise_start(std::string_view text, const LayoutHints& hints, bool complete) {
  const Recogniser recogniser(hints);
  std::optional<Recogniser::Finding> best;
  for (const char delimiter : hints.delimiter ? std::string(1, *hints.delimiter) : ",;\t| ") {
    const auto found = recogniser.find(Head(text, {delimiter}));
    if (found && (!best || found->rank > best->rank)) best = found;
  }
  if (!best || !(best->complete || complete)) return std::nullopt;
  return best->start;
}

}  // namespace equirun::table
