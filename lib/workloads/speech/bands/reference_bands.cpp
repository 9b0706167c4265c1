// The front end, written for reading: in double precision and with the C library's functions.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "lib/data/sound/decoder.hpp"
#include "lib/workloads/speech/bands/bands.hpp"

namespace equirun::audio {
namespace {

using std::numbers::pi;
using Complex = std::complex<double>;

double sample_or_zero(const std::vector<double>& sound, std::int64_t index) {
  return index >= 0 && index < std::ssize(sound) ? sound[index] : 0;
}

/// At `x` samples of the lower rate from its middle.
double windowed_sinc(double x) {
  if (std::abs(x) >= sinc_zeros) return 0;
  const double window = std::cyl_bessel_i(0, kaiser_beta * std::sqrt(1 - std::pow(x / sinc_zeros, 2))) /
                        std::cyl_bessel_i(0, kaiser_beta);
  return x == 0 ? 1 : window * std::sin(pi * x) / (pi * x);
}

std::vector<double> reference_resample(const std::vector<double>& sound, u32 from, u32 to) {
  const double cutoff = std::min(1.0, 1.0 * to / from);
  const auto reach = static_cast<std::int64_t>(std::ceil(sinc_zeros / cutoff));
  std::vector<double> result(divide_up(sound.size() * to, from));
  // Outputs that are a period apart have the same phase, and so the same weights.
  const std::size_t period = to / std::gcd(from, to);
  for (std::size_t first = 0; first < std::min(period, result.size()); ++first) {
    const double fraction = static_cast<double>(first * from % to) / to;
    std::vector<double> weights;
    for (std::int64_t tap = -reach; tap <= reach; ++tap)
      weights.push_back(cutoff * windowed_sinc(cutoff * (static_cast<double>(tap) - fraction)));
    for (std::size_t output = first; output < result.size(); output += period) {
      const auto middle = static_cast<std::int64_t>(output * from / to);
      for (std::int64_t tap = -reach; tap <= reach; ++tap)
        result[output] += weights[tap + reach] * sample_or_zero(sound, middle + tap);
    }
  }
  return result;
}

double to_mels(double hz) {
  return 2595 * std::log10(1 + hz / 700);
}

double to_hz(double mels) {
  return 700 * (std::pow(10, mels / 2595) - 1);
}

class ReferenceBands {
 public:
  explicit ReferenceBands(const Framing& framing) : framing_(framing) {
    for (u32 index = 0; index < framing.window; ++index)
      taper_.push_back(0.54 - 0.46 * std::cos(2 * pi * index / (framing.window - 1)));
    for (u32 index = 0; index < framing.fft_size; ++index)
      twiddles_.push_back(std::polar(1.0, -2 * pi * index / framing.fft_size));
    for (u32 index = 0; index < FeatureSettings::bands + 2; ++index) {
      corners_.push_back(to_hz(std::lerp(to_mels(lowest_hz), to_mels(highest_share_of_rate * framing.rate),
                                         index / (FeatureSettings::bands + 1.0))));
    }
    const double emphasis = std::norm(1.0 - std::polar(pre_emphasis, 2 * pi * unit_gain_hz / framing.rate));
    scale_ = 2 / (framing.fft_size * std::inner_product(taper_.begin(), taper_.end(), taper_.begin(), 0.0) *
                  emphasis);
  }

  void append(const std::vector<double>& sound, u64 frame, std::vector<float>& energies) const {
    std::vector<double> samples;
    samples.reserve(framing_.window);
    for (u32 index = 0; index < framing_.window; ++index)
      samples.push_back(sample_or_zero(sound, framing_.start(frame) + index));
    const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / framing_.window;
    std::vector<double> tapered(framing_.fft_size);
    for (u32 index = 0; index < framing_.window; ++index) {
      const double before = samples[index == 0 ? 0 : index - 1];
      tapered[index] = taper_[index] * (samples[index] - mean - pre_emphasis * (before - mean));
    }
    std::vector<Complex> spectrum(framing_.fft_size);
    transform(tapered.data(), 1, spectrum);

    const double bin_hz = 1.0 * framing_.rate / framing_.fft_size;
    for (u32 band = 0; band < FeatureSettings::bands; ++band) {
      const double low = corners_[band];
      const double peak = corners_[band + 1];
      const double high = corners_[band + 2];
      double energy = 0;
      for (auto bin = static_cast<u32>(std::ceil(low / bin_hz)); bin * bin_hz < high; ++bin) {
        const double hz = bin * bin_hz;
        energy += std::min((hz - low) / (peak - low), (high - hz) / (high - peak)) * std::norm(spectrum[bin]);
      }
      energies.push_back(static_cast<float>(scale_ * energy + energy_floor));
    }
  }

 private:
  /// Cooley and Tukey's FFT of every `stride`th value.
  void transform(const double* values, std::size_t stride, std::span<Complex> out) const {
    if (out.size() == 1) {
      out[0] = *values;
      return;
    }
    const std::size_t half = out.size() / 2;
    transform(values, 2 * stride, out.first(half));
    transform(values + stride, 2 * stride, out.last(half));
    for (std::size_t bin = 0; bin < half; ++bin) {
      const Complex odd = twiddles_[bin * stride] * out[half + bin];
      out[half + bin] = out[bin] - odd;
      out[bin] += odd;
    }
  }

  Framing framing_;
  std::vector<double> taper_;
  std::vector<Complex> twiddles_;
  std::vector<double> corners_;
  double scale_ = 0;
};

class ReferenceBandReader final : public BandReader {
 public:
  explicit ReferenceBandReader(std::string scratch) : scratch_(std::move(scratch)) {}

  void read(std::span<const Recording> recordings, const FeatureSettings& settings,
            const std::function<void(const BandPiece&)>& take, const Warn& warn) override {
    const ReferenceBands bands{Framing(settings)};
    for (std::size_t index = 0; index < recordings.size(); ++index) {
      Decoder decoder(Input(recordings[index], scratch_), warnings_);
      std::vector<float> samples;
      while (decoder.read(samples)) {
      }
      std::vector<double> sound(samples.begin(), samples.end());
      if (decoder.rate() != settings.rate) sound = reference_resample(sound, decoder.rate(), settings.rate);
      std::vector<float> energies;
      for (u64 frame = 0; frame < frames_of(samples.size(), decoder.rate()); ++frame)
        bands.append(sound, frame, energies);
      take({index, energies, true, static_cast<double>(samples.size()) / decoder.rate()});
    }
    warnings_.report_new(warn);
  }

 private:
  std::string scratch_;
  io::Warnings warnings_;
};

}  // namespace

std::unique_ptr<BandReader> reference_band_reader(const HostContext& context) {
  return std::make_unique<ReferenceBandReader>(context.scratch);
}

}  // namespace equirun::audio
