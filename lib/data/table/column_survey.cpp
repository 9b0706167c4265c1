#include "lib/data/table/column_survey.hpp"

#include <algorithm>
#include <cmath>

#include "lib/base/ascii.hpp"
#include "lib/base/number.hpp"
#include "lib/data/table/binding.hpp"
#include "lib/data/table/limits.hpp"

namespace equirun::table {
namespace {

constexpr std::size_t id_sample_rows = 1'000;

bool is_id_name(std::string_view name) {
  const std::string lower = io::to_lower(name);
  if (!lower.ends_with("id")) return false;
  return name.size() == 2 || name[name.size() - 2] == 'I' || !io::is_letter(name[name.size() - 3]);
}

/// Such as 12% or $5.
bool is_amount(std::string_view text) {
  for (const std::string_view unit : {"%", "$", "€", "£", "¥"}) {
    if (text.starts_with(unit)) return io::Notation().parse(io::trim(text.substr(unit.size()))).is_number();
    if (text.ends_with(unit))
      return io::Notation().parse(io::trim(text.substr(0, text.size() - unit.size()))).is_number();
  }
  return false;
}

Scaling with_variance(double mean, double variance) {
  return {mean, variance > 0 ? std::sqrt(variance) : 1};
}

std::string how_to_omit(std::string_view path, const TableColumn& column) {
  if (path == io::held_input) return fmt::format("you can leave it out of {}", path);
  return fmt::format("to leave it out, give " OPTION("ignore={}"), column_text(column));
}

}  // namespace

Scaling Moments::scaling() const {
  return with_variance(mean, count > 0 ? squares / count : 0);
}

ColumnSurvey::ColumnSurvey(TableColumn column, Heading::Type type, std::string path, bool first)
    : type_(type),
      may_be_id_(first || is_id_name(column.name)),
      column_(std::move(column)),
      path_(std::move(path)) {}

void ColumnSurvey::add_number(double number) {
  moments_.add(number);
  if (codes_.size() <= max_codes) {
    const auto known = std::ranges::find(codes_, number, &Code::value);
    ++(known == codes_.end() ? codes_.emplace_back(Code{number, 0}) : *known).count;
  }
  if (!whole_) return;
  whole_ = number == std::floor(number);
  rising_ = rising_ && (moments_.count == 1 || number > last_);
  last_ = number;
  if (may_be_id_ && first_numbers_.size() < id_sample_rows) first_numbers_.push_back(number);
}

bool ColumnSurvey::add_label(const Cell& cell, std::uint64_t line) {
  blanks_ += cell.is_blank() ? 1 : 0;
  if (cell.is_text()) {
    if (texts_++ == 0) first_text_ = {std::string(cell.text.substr(0, max_label_bytes)), line, rows_ == 1};
    if (overflows_ + 1 == texts_ && cell.overflows()) ++overflows_;
  }
  // The encoder numbers the classes, as it meets them.
  if (column_.role == TableColumn::Role::target) return false;
  const std::string_view label = label_of(cell, scratch_);
  if (const auto known = labels_.find(label); known != labels_.end()) {
    ++known->second;
    return false;
  }
  check_label({path_, line}, column_, label);
  labels_.emplace(label, 1);
  return !cell.is_missing();
}

bool ColumnSurvey::is_categorical() const {
  if (type_ == Heading::Type::category) return true;
  if (texts_ == 0) return false;
  const auto numbers = static_cast<std::uint64_t>(moments_.count);
  if (type_ == Heading::Type::undeclared && overflows_ < texts_ && codes_.size() <= max_codes) {
    // A category among codes, as in 2, 4, more, occurs many times. A typing error does not.
    if (texts_ > numbers || (whole_ && texts_ > 1 && 20 * texts_ >= rows_)) return true;
  }
  reject_text(
      column_.role == TableColumn::Role::target
          ? "if it holds classes, give " OPTION("task=classify")
          : fmt::format("if it holds categories, give " OPTION("categorical={}"), column_text(column_)));
}

bool ColumnSurvey::holds_classes() const {
  return is_categorical() || (whole_ && codes_.size() <= max_codes);
}

TableColumn ColumnSurvey::as_numbers(io::Warnings& warnings) const {
  if (texts_ > 0) reject_text("only numbers can be regressed");
  TableColumn column = column_;
  column.scalings = {moments_.scaling()};
  column.missing = rows_ - static_cast<std::uint64_t>(moments_.count);
  if (column.role == TableColumn::Role::feature) {
    if (column.missing == rows_) warn(warnings, "has no values");
    if (looks_like_row_id()) warn(warnings, "looks like a row id");
  }
  return column;
}

TableColumn ColumnSurvey::as_categories(io::Warnings& warnings) const {
  LabelMap<std::uint64_t> counts = labels_;
  std::string scratch;
  for (const Code& code : codes_) counts.emplace(label_of({code.value}, scratch), code.count);
  std::vector<std::string> labels;
  labels.reserve(counts.size());
  for (const auto& [label, count] : counts) labels.push_back(label);

  TableColumn column = column_;
  column.missing = blanks_;
  for (const std::uint32_t index : label_order(labels)) {
    const double share = static_cast<double>(counts.at(labels[index])) / static_cast<double>(rows_);
    column.categories.push_back(labels[index]);
    column.scalings.push_back(with_variance(share, share * (1 - share)));
  }
  if (type_ == Heading::Type::undeclared && is_amount(first_text_.text)) {
    warnings.add({path_, first_text_.line},
                 fmt::format("column {} is read as categories, since it has {}; for numbers, remove the unit",
                             column_text(column_), io::excerpt(first_text_.text)));
    return column;
  }
  if (labels.size() > max_codes && 2 * labels.size() > rows_ - blanks_) {
    warn(warnings,
         fmt::format("has {} different values in {} rows, like names or free text", labels.size(), rows_));
    return column;
  }
  warn_of_lookalikes(column.categories, column_, {path_}, warnings);
  if (!codes_.empty()) {
    warnings.add({path_, first_text_.line},
                 fmt::format("column {} has words such as {} beside its numbers, so each value is a category",
                             column_text(column_), io::excerpt(first_text_.text)));
  }
  return column;
}

TableColumn ColumnSurvey::as_classes(io::Warnings& warnings) const {
  if (texts_ == 0 && moments_.count > 0 && static_cast<std::uint64_t>(moments_.count) + blanks_ < rows_) {
    warnings.add({path_},
                 fmt::format("column {} has a class such as NA; a missing class is an empty field or ?",
                             column_text(column_)));
  }
  TableColumn column = column_;
  column.missing = blanks_;
  return column;
}

bool ColumnSurvey::looks_like_row_id() const {
  if (!whole_ || codes_.size() <= max_codes) return false;
  // Consecutive numbers in any order have this variance, and no other distinct whole numbers do.
  const double count = moments_.count;
  const double consecutive = count * (count * count - 1) / 12;
  if (rising_ || std::abs(moments_.squares - consecutive) < 1e-9 * consecutive) return true;
  if (!may_be_id_) return false;
  std::vector<double> numbers = first_numbers_;
  std::ranges::sort(numbers);
  const auto distinct =
      static_cast<std::size_t>(std::unique(numbers.begin(), numbers.end()) - numbers.begin());
  return 10 * distinct >= 9 * numbers.size() && (is_id_name(column_.name) || numbers.front() >= 10'000);
}

void ColumnSurvey::reject_text(std::string_view advice) const {
  const bool may_be_header = first_text_.in_first_row && io::parse_index(column_.name);
  reject_number({path_, first_text_.line}, column_, {.text = first_text_.text},
                fmt::format("{}{}", advice,
                            may_be_header ? "; if the line is a header, give " OPTION("header=yes") : ""));
}

void ColumnSurvey::warn(io::Warnings& warnings, std::string_view message) const {
  warnings.add({path_},
               fmt::format("column {} {}; {}", column_text(column_), message, how_to_omit(path_, column_)));
}

void reject_number(io::Place place, const TableColumn& column, const Cell& cell, std::string_view advice) {
  if (cell.overflows()) {
    io::reject_at(place, "column {} has {}, but numbers must lie within ±{}", column_text(column),
                  io::excerpt(cell.text), max_number);
  }
  io::reject_at(place, "column {} has {}, which is not a number; {}", column_text(column),
                io::excerpt(cell.text), advice);
}

void check_label(io::Place place, const TableColumn& column, std::string_view label) {
  if (label.size() <= max_label_bytes) return;
  io::reject_at(place, "column {} has {}, longer than the limit of {} bytes; {}", column_text(column),
                io::excerpt(label), max_label_bytes, how_to_omit(place.file, column));
}

}  // namespace equirun::table
