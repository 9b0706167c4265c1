// The front end: from files to the energies of mel bands, frame by frame. docs/audio.md gives the formulas.
#pragma once

#include <bit>
#include <cmath>
#include <equirun/audio.hpp>
#include <equirun/runtime/device.hpp>
#include <functional>
#include <memory>
#include <numbers>
#include <span>

#include "lib/base/arithmetic.hpp"
#include "lib/workloads/speech/network.hpp"

namespace equirun::audio {

using speech::u32;
using speech::u64;

/// Consecutive frames of one recording. Frame t is centred on the middle of the t-th 10 ms, and a last, partial
/// 10 ms has a frame too.
struct BandPiece {
  std::size_t recording = 0;
  std::span<const float> energies;  ///< FeatureSettings::bands for each frame. They are finite and positive.
  bool last = false;
  double seconds = 0;  ///< The recording's length, with its last piece.
};

class BandReader {
 public:
  virtual ~BandReader() = default;

  /// Decodes, resamples and analyses the files in bounded memory, and hands over their pieces in order.
  /// Throws InputError, naming the file, if one cannot be decoded to its end or holds no sound.
  /// A reader gives each warning once, however often it reads the file.
  virtual void read(std::span<const Recording> recordings, const FeatureSettings& settings,
                    const std::function<void(const BandPiece&)>& take, const Warn& warn) = 0;
};

/// Sends up to `chunk_bytes` to the device at once; 0 chooses a size. `take` may use the device too. The reader holds
/// no device memory between reads.
std::unique_ptr<BandReader> device_band_reader(Device& device, std::size_t chunk_bytes = 0,
                                               const HostContext& context = {});
/// In double precision, and with a whole recording in memory.
std::unique_ptr<BandReader> reference_band_reader(const HostContext& context = {});

inline constexpr double pre_emphasis = 0.97;
inline constexpr double lowest_hz = 60;
inline constexpr double highest_share_of_rate = 0.475;
/// The bands are scaled so that, for a sine of this frequency, their energies add up to its mean square.
inline constexpr double unit_gain_hz = 1000;
inline constexpr double energy_floor = 1e-12;

/// The resampler is a Kaiser-windowed sinc, with so many zero crossings on each side.
inline constexpr int sinc_zeros = 32;
inline constexpr double kaiser_beta = 8;

/// Where the frames lie, in samples at the model's rate.
struct Framing {
  /// Throws InputError for a rate that a model cannot have.
  explicit Framing(const FeatureSettings& settings) : rate(settings.rate) { speech::check_rate(rate); }

  [[nodiscard]] std::int64_t start(u64 frame) const {
    return static_cast<std::int64_t>(frame * hop) - (window - hop) / 2;
  }

  u32 rate;
  u32 hop = rate / FeatureSettings::frames_per_second;
  u32 window = rate / 40;
  u32 fft_size = std::bit_ceil(window);
};

inline u64 frames_of(u64 samples, u32 rate) {
  return divide_up(samples * FeatureSettings::frames_per_second, rate);
}

/// sin(pi x), within a few ulps, and exactly 0 at whole numbers. The C library's sine gives other bits on other CPUs.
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
