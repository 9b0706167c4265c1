#pragma once

#include <cstdint>
#include <string_view>

#include "lib/base/ascii.hpp"
#include "lib/data/io/text_file.hpp"

namespace equirun::corpus {

/// What a number in a count file means, and the values that it may have.
struct Quantity {
  std::string_view name;
  std::uint64_t min = 0;
  std::uint64_t max = 0;
};

inline constexpr Quantity word_count{"count", 0, UINT32_MAX};

/// Reads the whole numbers in a chunk of a count file. Throws InputError with the line and the value.
/// The chunk's last line feed stops every loop, so none needs a bounds check.
class NumberScanner {
 public:
  NumberScanner(const io::Chunk& chunk, std::string_view file)
      : at_(chunk.text.data()), end_(at_ + chunk.text.size()), place_{file, chunk.first_line} {}

  [[nodiscard]] io::Place place() const { return place_; }

  /// Moves past blank lines and comments. Returns false at the end of the chunk.
  bool find_line() {
    while (at_ != end_) {
      if (!at_line_end() && *at_ != '%' && *at_ != '#') return true;
      while (*at_++ != '\n') continue;
      ++place_.line;
    }
    return false;
  }

  bool at_line_end() {
    while (*at_ != '\n' && io::is_space(*at_)) ++at_;
    return *at_ == '\n';
  }

  void end_line() {
    if (!at_line_end()) reject_rest();
    ++at_;
    ++place_.line;
  }

  /// Reads a number that ends at white space or at `separator`.
  std::uint64_t number(const Quantity& quantity, char separator = ' ') {
    while (*at_ == ' ') ++at_;
    const char* end = at_;
    std::uint64_t value = 0;
    for (; io::is_digit(*end); ++end) value = value * 10 + (*end - '0');
    const bool plain = end != at_ && end - at_ < 19;
    if (*end == '.' && end[1] == '0') end += 2;
    if (!plain || (*end != separator && !io::is_space(*end)) || value < quantity.min ||
        value > quantity.max) {
      return unusual_number(quantity, separator);
    }
    at_ = end;
    return value;
  }

  /// Moves past `c` if it comes next.
  bool accept(char c) {
    if (*at_ != c) return false;
    ++at_;
    return true;
  }

 private:
  std::uint64_t unusual_number(const Quantity& quantity, char separator);
  [[noreturn]] void reject_rest() const;

  const char* at_;
  const char* end_;
  io::Place place_;
};

}  // namespace equirun::corpus
