#include <fmt/core.h>

#include <charconv>

#include "lib/data/corpus/image_word.hpp"

namespace equirun {

std::string ImageWord::name() const {
  return fmt::format("x{:02}y{:02}#{:02x}{:02x}{:02x}", column, row, brightness(red), brightness(green),
                     brightness(blue));
}

std::optional<ImageWord> ImageWord::parse(std::string_view name) {
  if (name.size() != ImageWord().name().size()) return std::nullopt;
  const auto number = [&](std::size_t at, int base, unsigned step) {
    unsigned value = 0;
    std::from_chars(&name[at], &name[at] + 2, value, base);
    return static_cast<std::uint8_t>(value / step);
  };
  constexpr unsigned step = 256 / levels;
  const ImageWord word{number(1, 10, 1), number(4, 10, 1), number(7, 16, step), number(9, 16, step),
                       number(11, 16, step)};
  if (word.column >= grid || word.row >= grid || word.name() != name) return std::nullopt;
  return word;
}

}  // namespace equirun
