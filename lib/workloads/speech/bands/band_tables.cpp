#include "lib/workloads/speech/bands/band_tables.hpp"

#include "lib/workloads/speech/bands/sine.hpp"

namespace equirun::audio {
namespace {

/// For a root from 1 to 2, by bisection.
double nth_root(double value, std::uint32_t degree) {
  double root = 1;
  for (double step = 0.5; root + step > root; step /= 2) {
    double power = 1;
    for (std::uint32_t factor = 0; factor < degree; ++factor) power *= root + step;
    if (power <= value) root += step;
  }
  return root;
}

/// Equal steps in mels are equal factors in 700 Hz plus the frequency.
std::vector<double> corners_hz(std::uint32_t rate) {
  constexpr double knee_hz = 700;
  const double factor =
      nth_root((knee_hz + highest_share_of_rate * rate) / (knee_hz + lowest_hz), FeatureSettings::bands + 1);
  std::vector<double> corners{lowest_hz};
  while (corners.size() < FeatureSettings::bands + 2)
    corners.push_back((knee_hz + corners.back()) * factor - knee_hz);
  return corners;
}

}  // namespace

BandTables::BandTables(const Framing& framing) {
  double taper_energy = 0;
  for (std::uint32_t index = 0; index < framing.window; ++index) {
    const double value = 0.54 - 0.46 * cos_pi(2.0 * index / (framing.window - 1));
    taper.push_back(static_cast<float>(value));
    taper_energy += value * value;
  }

  const std::uint32_t bins = framing.fft_size / 2;
  for (std::uint32_t bin = 0; bin < bins; ++bin) {
    turns.push_back(static_cast<float>(cos_pi(1.0 * bin / bins)));
    turns.push_back(static_cast<float>(-sin_pi(1.0 * bin / bins)));
    reversed.push_back(bin == 0 ? 0 : reversed[bin / 2] / 2 + bin % 2 * (bins / 2));
  }

  const double emphasis =
      1 + pre_emphasis * pre_emphasis - 2 * pre_emphasis * cos_pi(2 * unit_gain_hz / framing.rate);
  // The kernel's spectrum is twice the true one.
  const double scale = 1 / (4 * bins * taper_energy * emphasis);
  const double bin_hz = 1.0 * framing.rate / framing.fft_size;
  const std::vector<double> corners = corners_hz(framing.rate);
  for (const double corner : corners) edges.push_back(static_cast<std::uint32_t>(std::ceil(corner / bin_hz)));
  slopes.resize(2 * bins);
  for (std::size_t corner = 0; corner + 1 < corners.size(); ++corner) {
    for (std::uint32_t bin = edges[corner]; bin < edges[corner + 1]; ++bin) {
      const double rise = (bin * bin_hz - corners[corner]) / (corners[corner + 1] - corners[corner]);
      slopes[2 * bin] = static_cast<float>(scale * rise);
      slopes[2 * bin + 1] = static_cast<float>(scale * (1 - rise));
    }
  }
}

}  // namespace equirun::audio
