#pragma once

#include <cstdint>
#include <string_view>

#include "lib/data/table/cell.hpp"

namespace equirun::table {

/// How a delimited file writes its numbers: with a decimal point or comma, and perhaps grouped in thousands.
class Notation {
 public:
  explicit Notation(char delimiter = ',') : delimiter_(delimiter) {}

  /// Counts what a value of the first rows shows of the decimal mark.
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

}  // namespace equirun::table
