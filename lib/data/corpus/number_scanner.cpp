#include "lib/data/corpus/number_scanner.hpp"

#include <cmath>

#include "lib/base/number.hpp"

namespace equirun::corpus {

std::uint64_t NumberScanner::unusual_number(const Quantity& quantity, char separator) {
  if (at_line_end()) io::reject_at(place_, "the line ends before the {}", quantity.name);
  const char* const start = at_++;
  while (*at_ != separator && !io::is_space(*at_)) ++at_;
  const std::string_view text(start, at_);

  const std::optional<double> value = io::parse_number(text);
  std::string fault;
  if (!value) {
    fault = "is not a number";
  } else if (*value < 0) {
    fault = "is negative";
  } else if (*value != std::floor(*value)) {
    fault = "is not a whole number";
  } else if (*value < static_cast<double>(quantity.min) || *value > static_cast<double>(quantity.max)) {
    fault = fmt::format("is outside the range {} to {}", quantity.min, quantity.max);
  } else {
    return static_cast<std::uint64_t>(*value);
  }
  io::reject_at(place_, "the {} {} {}", quantity.name, io::excerpt(text), fault);
}

void NumberScanner::reject_rest() const {
  std::string_view rest(at_, end_);
  io::reject_at(place_, "the line should end before {}", io::excerpt(io::take_until(rest, '\n')));
}

}  // namespace equirun::corpus
