#include "lib/data/io/cell.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>

#include "lib/base/number.hpp"

namespace equirun::io {
namespace {

/// Whether `text` has the form of a number, though a double may not hold it.
bool is_numeral(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double unused = 0;
  const char* const end = text.data() + text.size();
  return !text.empty() && is_digit(text.back()) && std::from_chars(text.data(), end, unused).ptr == end;
}

bool has_negative_exponent(std::string_view numeral) {
  return numeral.find('-', 1) != std::string_view::npos;
}

bool remove_any_prefix(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  const auto* const found =
      std::ranges::find_if(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
  if (found != prefixes.end()) text.remove_prefix(found->size());
  return found != prefixes.end();
}

std::string_view take_leading_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

/// The value of `text` if `mark` is the decimal mark. The other mark, or a space, may group thousands.
std::optional<double> read_with_mark(std::string_view text, char mark) {
  std::string plain = remove_any_prefix(text, {"-", "−"}) ? "-" : "";
  const std::string_view lead = take_leading_digits(text);
  plain += lead;
  const bool may_group = !lead.empty() && lead.size() <= 3 && lead[0] != '0';
  while (may_group && remove_any_prefix(text, {mark == '.' ? "," : ".", " ", "\u00a0", "\u202f", "'", "’"})) {
    const std::string_view group = take_leading_digits(text);
    if (group.size() != 3) return std::nullopt;
    plain += group;
  }
  if (text.starts_with(mark)) {
    plain += '.';
    text.remove_prefix(1);
  }
  if (text.find_first_of(".,") != std::string_view::npos) return std::nullopt;
  const Cell cell = parse_cell(plain += text);
  return cell.is_number() ? std::optional(cell.number) : std::nullopt;
}

}  // namespace

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return equal_ignoring_case(text, word); });
}

bool Cell::is_missing() const {
  return !is_number() && is_one_of(text, {"", "?", "NA", "N/A", "#N/A", "<NA>", "n.a.", "NaN", "-NaN", "null",
                                          "None", "nil", "missing", "\\N", "-", "--", "–", "—", "."});
}

bool Cell::overflows() const {
  if (is_number()) return false;
  const std::string_view magnitude = text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  return is_one_of(magnitude, {"inf", "infinity", "∞"}) || is_numeral(text);
}

Cell parse_cell(std::string_view text) {
  if (const std::optional<double> number = parse_number(text)) {
    if (std::abs(*number) <= max_number) return {*number, text};
  } else if (has_negative_exponent(text) && is_numeral(text)) {
    return {0, text};  // Too small for a double.
  }
  return {.text = text};
}

void Notation::observe(std::string_view text) {
  if (text.find_first_of(".,") == std::string_view::npos) return;
  const bool point = read_with_mark(text, '.').has_value();
  const bool comma = read_with_mark(text, ',').has_value();
  if (point != comma) ++(point ? points_ : commas_);
}

Cell Notation::parse_other(std::string_view text, std::string_view& guess) const {
  const Cell plain = parse_cell(text);
  if (plain.is_number() && !has_decimal_commas()) return plain;
  if (text.empty() || !is_digit(text.back())) return plain;
  const std::optional<double> point = read_with_mark(text, '.');
  const std::optional<double> comma = read_with_mark(text, ',');
  if (!point || !comma || *point == *comma) {
    // Among decimal points, 1,5 is likelier a typing error or a list than a number.
    return point ? Cell{*point, text} : comma && points_ <= commas_ ? Cell{*comma, text} : plain;
  }
  const bool decimal_comma = points_ == commas_ ? delimiter_ != ',' : commas_ > points_;
  if (decimal_comma && plain.is_number()) {
    guess = "read a number such as 1.234 as 1234, since others have decimal commas";
  } else if (points_ == commas_ && delimiter_ != ';') {
    guess = decimal_comma ? "read a number such as 1,234 as 1.234; if it is 1234, save it without the comma"
                          : "read a number such as 1,234 as 1234; if it is 1.234, save it with a point";
  }
  return {decimal_comma ? *comma : *point, text};
}

}  // namespace equirun::io
