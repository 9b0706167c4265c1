#pragma once

#include <cstdint>
#include <equirun/table.hpp>
#include <string>
#include <vector>

#include "lib/data/table/source.hpp"

namespace equirun::table {

/// The mean and spread of numbers, by Welford's method. The bits depend only on their order.
struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;  ///< Of the distances from the mean.

  void add(double value) {
    const double distance = value - mean;
    mean += distance / ++count;
    squares += distance * (value - mean);
  }
  [[nodiscard]] Scaling scaling() const;
};

/// Gathers what one feature or target holds, in bounded memory, and then decides its type.
class ColumnSurvey {
 public:
  /// `first` says that it is the table's first column, where ids are usually kept.
  ColumnSurvey(TableColumn column, Heading::Type type, std::string path, bool first);

  /// Returns whether the cell brought a new category.
  bool add(const Cell& cell, std::uint64_t line) {
    ++rows_;
    if (!cell.is_number() || type_ == Heading::Type::category) return add_label(cell, line);
    add_number(cell.number);
    return false;
  }

  [[nodiscard]] const TableColumn& column() const { return column_; }
  [[nodiscard]] bool is_empty() const { return blanks_ == rows_; }
  [[nodiscard]] std::size_t label_count() const { return labels_.size(); }
  /// Throws InputError for stray text among numbers.
  [[nodiscard]] bool is_categorical() const;
  /// Whether a target would be classified, if no task is given.
  [[nodiscard]] bool holds_classes() const;

  /// These give the finished column, and warn of what a user should know of it.
  [[nodiscard]] TableColumn as_numbers(io::Warnings& warnings) const;
  [[nodiscard]] TableColumn as_categories(io::Warnings& warnings) const;
  [[nodiscard]] TableColumn as_classes(io::Warnings& warnings) const;

 private:
  struct Code {
    double value;
    std::uint64_t count;
  };
  struct Sighting {
    std::string text;
    std::uint64_t line = 0;
    bool in_first_row = false;
  };

  void add_number(double number);
  bool add_label(const Cell& cell, std::uint64_t line);
  [[nodiscard]] bool looks_like_row_id() const;
  [[noreturn]] void reject_text(std::string_view advice) const;
  void warn(io::Warnings& warnings, std::string_view message) const;

  // What each number touches comes first, to share a cache line.
  std::uint64_t rows_ = 0;
  Moments moments_;
  Heading::Type type_;
  bool whole_ = true;
  bool rising_ = true;
  bool may_be_id_;
  double last_ = 0;
  std::vector<Code> codes_;  ///< Counting stops once there are more than max_codes.
  std::vector<double> first_numbers_;

  TableColumn column_;
  std::string path_;
  LabelMap<std::uint64_t> labels_;
  std::uint64_t blanks_ = 0;
  std::uint64_t texts_ = 0;
  std::uint64_t overflows_ = 0;
  Sighting first_text_;
  std::string scratch_;
};

/// Throws InputError for a cell of a number column that is neither a number nor missing.
[[noreturn]] void reject_number(io::Place place, const TableColumn& column, const Cell& cell,
                                std::string_view advice);

/// Throws InputError if a category or class is longer than the limit.
void check_label(io::Place place, const TableColumn& column, std::string_view label);

}  // namespace equirun::table
