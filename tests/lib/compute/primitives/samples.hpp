#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <ostream>
#include <random>
#include <vector>

namespace equirun::test {

enum class Pattern { uniform, few_values, skewed, ascending, descending, constant, extremes };
constexpr int pattern_count = 7;

/// A recipe for an array, which is far quicker to draw and to shrink than the array.
struct Sample {
  std::size_t size = 0;
  Pattern pattern = Pattern::uniform;
  std::uint32_t seed = 0;

  template <class T>
  [[nodiscard]] std::vector<T> values() const {
    using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
    std::mt19937_64 random(seed);
    std::vector<T> result(size);
    for (std::size_t index = 0; index < size; ++index) {
      const auto draw = static_cast<Bits>(random());
      const Bits choices[pattern_count]{draw,
                                        draw % 5,
                                        draw >> random() % (8 * sizeof(T)),
                                        static_cast<Bits>(index),
                                        static_cast<Bits>(~index),
                                        seed,
                                        static_cast<Bits>(draw % 4 - 2) ^ (draw & ~(~Bits{0} >> 1))};
      result[index] = std::bit_cast<T>(choices[static_cast<int>(pattern)]);
    }
    return result;
  }

  /// From all set to next to none, by the seed. Set ones take any value but 0.
  [[nodiscard]] std::vector<std::uint8_t> flags() const {
    std::mt19937 random(seed);
    std::vector<std::uint8_t> result(size);
    for (std::uint8_t& flag : result)
      flag = static_cast<std::uint8_t>(random() % (1U << seed % 5 * 4) == 0 ? 1U << random() % 8 : 0);
    return result;
  }

  friend std::ostream& operator<<(std::ostream& out, const Sample& sample) {
    return out << sample.size << " elements, pattern " << static_cast<int>(sample.pattern) << ", seed "
               << sample.seed;
  }
};

}  // namespace equirun::test
