#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lib/base/ascii.hpp"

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

/// Ignores the case of ASCII letters.
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words);

/// Takes `text` as a number if it is one, written with a decimal point.
Cell parse_cell(std::string_view text);

/// The value of a short decimal such as -0.631, and NaN for any other text. It is quicker than
/// from_chars and gives the same bits, since it divides two numbers that a double holds exactly.
inline double parse_short_decimal(std::string_view text) {
  static constexpr std::array<double, 16> tens{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                               1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  if (text.empty() || text.size() >= tens.size() || !io::is_digit(text.back())) return Cell{}.number;
  const bool negative = text.front() == '-';
  std::int64_t digits = 0;
  std::size_t decimals = 0;
  for (std::size_t at = negative ? 1 : 0; at < text.size(); ++at) {
    if (io::is_digit(text[at])) {
      digits = 10 * digits + (text[at] - '0');
    } else if (text[at] == '.' && decimals == 0) {
      decimals = text.size() - at - 1;
    } else {
      return Cell{}.number;
    }
  }
  return std::copysign(static_cast<double>(digits) / tens[decimals], negative ? -1.0 : 1.0);
}

/// The name of the category or class that `cell` stands for: "?" if blank, and a number's shortest form.
/// It may point into `scratch`.
std::string_view label_of(const Cell& cell, std::string& scratch);

/// Indices of `labels` as people list them: by value if all are numbers, or else by their bytes in NFC.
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
