#pragma once

#include "lib/base/host_math.hpp"

namespace equirun::speech {

/// Random numbers, one after another. C++ leaves the order of operands and arguments open, so an expression
/// must not draw twice.
class Draws {
 public:
  Draws(std::uint64_t seed, std::uint64_t stream) : seed_(seed), stream_(stream) {}

  /// `count` is above 0.
  std::uint32_t below(std::size_t count) {
    return static_cast<std::uint32_t>(next() * std::uint64_t{count} >> 32);
  }
  float unit() { return host::random_unit(next()); }
  bool chance(float probability) { return unit() < probability; }
  float between(float low, float high) { return low + (high - low) * unit(); }
  float within(float bound) { return between(-bound, bound); }

  /// Nearly normal, and never beyond three deviations.
  float bell(float deviation) {
    float sum = 0;
    for (int term = 0; term < 3; ++term) sum += within(deviation);
    return sum;
  }

 private:
  std::uint32_t next() {
    if (drawn_ % 4 == 0) bits_ = host::random_bits(seed_, stream_, drawn_ / 4);
    return bits_.word[drawn_++ % 4];
  }

  std::uint64_t seed_;
  std::uint64_t stream_;
  std::uint64_t drawn_ = 0;
  host::RandomBits bits_{};
};

}  // namespace equirun::speech
