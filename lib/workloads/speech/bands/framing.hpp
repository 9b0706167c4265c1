// What the kernels' tables and the reference agree on. docs/audio.md describes the front end.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <equirun/speech_model.hpp>
#include <numbers>

#include "lib/base/arithmetic.hpp"
#include "lib/workloads/speech/topology.hpp"

namespace equirun::audio {

inline constexpr double pre_emphasis = 0.97;
inline constexpr double lowest_hz = 60;
inline constexpr double highest_share_of_rate = 0.475;
/// A sine of this pitch has energies that add up to its mean square.
inline constexpr double unit_gain_hz = 1000;
inline constexpr double energy_floor = 1e-12;

/// The resampler's sinc reaches so many samples of the lower rate to each side, under a Kaiser window.
inline constexpr int sinc_zeros = 32;
inline constexpr double kaiser_beta = 8;

/// Where the frames lie, in samples at the model's rate.
struct Framing {
  /// Throws InputError for a rate that a model cannot have.
  explicit Framing(const FeatureSettings& settings) : rate(settings.rate) { speech::check_rate(rate); }

  [[nodiscard]] std::int64_t start(std::uint64_t frame) const {
    return static_cast<std::int64_t>(frame * hop) - (window - hop) / 2;
  }

  std::uint32_t rate;
  std::uint32_t hop = rate / FeatureSettings::frames_per_second;
  std::uint32_t window = rate / 40;
  std::uint32_t fft_size = std::bit_ceil(window);
};

inline std::uint64_t frames_of(std::uint64_t samples, std::uint32_t rate) {
  return divide_up(samples * FeatureSettings::frames_per_second, rate);
}

/// sin(pi x), within a few ulps, and exactly 0 at whole numbers. The C library's changes its bits with the CPU.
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
