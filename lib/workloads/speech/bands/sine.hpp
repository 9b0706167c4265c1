// Sines from IEEE 754's basic operations, since the C library's change their bits with the CPU.
#pragma once

#include <cmath>
#include <numbers>

namespace equirun::audio {

/// sin(pi x), within a few ulps, and exactly 0 at whole numbers.
inline double sin_pi(double x) {
  const double whole = std::floor(x + 0.5);
  const double angle = std::numbers::pi * (x - whole);
  double series = 1;
  for (int n = 22; n > 0; n -= 2) series = 1 - series * (angle * angle / (n * (n + 1)));
  return whole == 2 * std::floor(whole / 2) ? angle * series : -angle * series;
}

inline double cos_pi(double x) {
  return sin_pi(x + 0.5);
}

}  // namespace equirun::audio
