#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace equirun::table {

/// One value of a table. Its text may be absent if it is a number.
struct Cell {
  double number = std::numeric_limits<double>::quiet_NaN();
  std::string_view text;

  [[nodiscard]] bool is_number() const { return !std::isnan(number); }
  /// Missing in a column of any type.
  [[nodiscard]] bool is_blank() const { return !is_number() && (text.empty() || text == "?"); }
  /// Missing in a column of numbers: blank, or a word such as NA.
  [[nodiscard]] bool is_missing() const;
  /// Neither a number nor missing.
  [[nodiscard]] bool is_text() const { return !is_number() && !is_missing(); }
  /// Text that stands for an infinity, or for a number beyond max_number.
  [[nodiscard]] bool overflows() const;
};

/// Takes `text` as a number if it is one, written with a decimal point.
Cell parse_cell(std::string_view text);

/// The value of `text` if it is all digits.
std::optional<std::uint64_t> parse_index(std::string_view text);

/// The name of the category or class that `cell` stands for: "?" if blank, and a number's shortest form.
/// It may point into `scratch`.
std::string_view label_of(const Cell& cell, std::string& scratch);

/// Indices of `labels` as people list them: by value if all are numbers, or else by their bytes.
std::vector<std::uint32_t> label_order(std::span<const std::string> labels);

struct LabelHash : std::hash<std::string_view> {
  using is_transparent = void;
};

/// Can be searched with a string_view.
template <class Value>
using LabelMap = std::unordered_map<std::string, Value, LabelHash, std::equal_to<>>;

/// From each label to its index.
LabelMap<std::uint32_t> index_labels(std::span<const std::string> labels);

}  // namespace equirun::table
