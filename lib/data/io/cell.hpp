// The values of a table, and the ways in which people write numbers.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string_view>

#include "lib/base/ascii.hpp"

namespace equirun::io {

/// Sums of squares of such numbers stay finite.
inline constexpr double max_number = 1e140;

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
  if (text.empty() || text.size() >= tens.size() || !is_digit(text.back())) return Cell{}.number;
  const bool negative = text.front() == '-';
  std::int64_t digits = 0;
  std::size_t decimals = 0;
  for (std::size_t at = negative ? 1 : 0; at < text.size(); ++at) {
    if (is_digit(text[at])) {
      digits = 10 * digits + (text[at] - '0');
    } else if (text[at] == '.' && decimals == 0) {
      decimals = text.size() - at - 1;
    } else {
      return Cell{}.number;
    }
  }
  return std::copysign(static_cast<double>(digits) / tens[decimals], negative ? -1.0 : 1.0);
}

/// How a delimited file writes its numbers: with a decimal point or comma, and perhaps grouped in thousands.
class Notation {
 public:
  explicit Notation(char delimiter = ',') : delimiter_(delimiter) {}

  /// Counts a value of the first rows as evidence for one decimal mark or the other.
  void observe(std::string_view text);

  /// If the text could be read in two ways, `guess` is set to a warning that says which was taken.
  [[nodiscard]] Cell parse(std::string_view text, std::string_view& guess) const {
    const double number = parse_short_decimal(text);
    return std::isnan(number) || has_decimal_commas() ? parse_other(text, guess) : Cell{number, text};
  }
  [[nodiscard]] Cell parse(std::string_view text) const {
    std::string_view guess;
    return parse(text, guess);
  }

  [[nodiscard]] bool has_decimal_commas() const { return commas_ > points_; }

 private:
  [[nodiscard]] Cell parse_other(std::string_view text, std::string_view& guess) const;

  char delimiter_;
  // Values that only a decimal point explains, and only a decimal comma.
  std::uint64_t points_ = 0;
  std::uint64_t commas_ = 0;
};

}  // namespace equirun::io
