#include "lib/workloads/speech/bands/resampling.hpp"

#include <algorithm>
#include <numeric>

#include "lib/workloads/speech/bands/framing.hpp"

namespace equirun::audio {
namespace {

constexpr std::uint32_t max_weights = 1 << 20;

/// The Bessel function I0 at the root of `square`, which is at most kaiser_beta^2.
double bessel_of_root(double square) {
  double series = 1;
  for (int n = 20; n > 0; --n) series = 1 + series * (square / (4 * n * n));
  return series;
}

}  // namespace

Resampling::Resampling(std::uint32_t from_rate, std::uint32_t to_rate)
    : up_(to_rate / std::gcd(from_rate, to_rate)),
      down_(from_rate / std::gcd(from_rate, to_rate)),
      reach_(narrow<std::uint32_t>(divide_up(sinc_zeros * std::max(up_, down_), up_))),
      taps_(narrow<std::uint32_t>(2 * reach_ + divide_up((block - 1) * down_, up_) + 1)),
      phases_(std::min(up_ / std::gcd(up_, block), max_weights / (taps_ * block))) {}

Resampling::Position Resampling::position(std::uint64_t block_index) const {
  const std::uint64_t exact = block_index * block * down_;
  const auto phase = narrow<std::uint32_t>((exact % up_ * phases_ + up_ / 2) / up_);
  const std::int64_t first_input = static_cast<std::int64_t>(exact / up_) - reach_;
  return phase == phases_ ? Position{first_input + 1, 0} : Position{first_input, phase};
}

std::uint64_t Resampling::outputs(std::uint64_t inputs) const {
  return divide_up(inputs * up_, down_);
}

std::vector<float> Resampling::weights() const {
  const double lower_rate = std::min(1.0, 1.0 * up_ / down_);
  const double peak = bessel_of_root(kaiser_beta * kaiser_beta);
  const auto weight = [&](double distance) {
    const double x = distance * lower_rate;
    const double inside = 1 - x * x / (sinc_zeros * sinc_zeros);
    if (inside <= 0) return 0.0;
    const double sinc = x == 0 ? 1 : sin_pi(x) / (std::numbers::pi * x);
    return lower_rate * sinc * bessel_of_root(kaiser_beta * kaiser_beta * inside) / peak;
  };
  std::vector<float> table;
  table.reserve(std::size_t{phases_} * taps_ * block);
  for (std::uint32_t phase = 0; phase < phases_; ++phase) {
    for (std::uint32_t tap = 0; tap < taps_; ++tap) {
      for (std::uint32_t output = 0; output < block; ++output) {
        const double place = 1.0 * phase / phases_ + 1.0 * output * down_ / up_;
        table.push_back(static_cast<float>(weight(place + reach_ - tap)));
      }
    }
  }
  return table;
}

}  // namespace equirun::audio
