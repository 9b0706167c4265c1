// Images as documents: a word is one colour in one region of a grid laid over the image.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace equirun {

struct ImageWord {
  static constexpr unsigned grid = 16;   ///< Regions across, and down.
  static constexpr unsigned levels = 8;  ///< Of red, of green and of blue.

  /// A name such as "x03y12#f0b050": the column and the row from the top left, and the middle of the colour's range.
  [[nodiscard]] std::string name() const;
  static std::optional<ImageWord> parse(std::string_view name);

  /// The middle of a level's range, from 0 to 255.
  static constexpr unsigned brightness(unsigned level) { return (2 * level + 1) * 128 / levels; }

  std::uint8_t column = 0;
  std::uint8_t row = 0;
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;
};

}  // namespace equirun
