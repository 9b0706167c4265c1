#include "lib/corpus/format.hpp"

#include "lib/io/ascii.hpp"
#include "lib/io/number.hpp"

namespace equirun::corpus {
namespace {

/// What the tokens of one line are.
struct Shape {
  std::size_t numbers = 0;
  std::size_t pairs = 0;  ///< Such as 12:3.
  std::size_t others = 0;
};

Shape shape_of(std::string_view line) {
  Shape shape;
  for (int seen = 0; seen < 16; ++seen) {
    std::string_view token = io::take_token(line);
    if (token.empty()) break;
    if (io::parse_number(token)) {
      ++shape.numbers;
    } else if (seen > 0 && io::parse_number(io::take_until(token, ':')) && io::parse_number(token)) {
      ++shape.pairs;
    } else {
      ++shape.others;
    }
  }
  return shape;
}

}  // namespace

std::optional<Format> detect_count_format(std::string_view head) {
  constexpr std::string_view banner = "%%MatrixMarket";
  if (io::equal_ignoring_case(io::trim(head).substr(0, banner.size()), banner)) return Format::matrix_market;

  std::size_t lines = 0;
  std::size_t numeric = 0;
  std::size_t with_pairs = 0;
  std::size_t leading_sizes = 0;
  while (!head.empty() && lines < 100) {
    const std::string_view line = io::trim(io::take_until(head, '\n'));
    if (line.empty() || (lines == 0 && (line[0] == '%' || line[0] == '#'))) continue;
    const Shape shape = shape_of(line);
    if (shape.others == 0 && shape.numbers == 1 && shape.pairs == 0 && leading_sizes == lines)
      ++leading_sizes;
    // One bad token does not disguise a line, but "12 monkeys" is prose.
    if (shape.others == 0 || (shape.others == 1 && shape.numbers + shape.pairs > 1)) {
      ++(shape.pairs > 0 ? with_pairs : numeric);
    }
    ++lines;
  }
  if (leading_sizes < 3 && 2 * (numeric + with_pairs) <= lines) return std::nullopt;
  // Lines of "0" are empty documents in LDA-C, so only lines with several numbers speak against it.
  return with_pairs > 0 && with_pairs * 10 > numeric - leading_sizes ? Format::ldac : Format::uci;
}

}  // namespace equirun::corpus
