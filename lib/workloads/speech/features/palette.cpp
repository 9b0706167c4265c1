// The random changes of voice, channel and noise.
#include "lib/workloads/speech/features/script.hpp"

namespace equirun::speech {

namespace {

void add_times(PerBand& sum, float factor, const PerBand& curve) {
  for (std::size_t band = 0; band < sum.size(); ++band) sum[band] += factor * curve[band];
}

/// In units of 1,127 mel.
float pitch_of_hz(double hz) {
  return host::exact_log(static_cast<float>(1 + hz / 700));
}

}  // namespace

Palette::Palette(const FeatureSettings& settings) {
  const float lowest = pitch_of_hz(audio::lowest_hz);
  const float spacing =
      (pitch_of_hz(audio::highest_share_of_rate * settings.rate) - lowest) / (FEATURE_BANDS + 1);
  for (u32 band = 0; band < FEATURE_BANDS; ++band) {
    stretch_[band] = (1 - host::exact_exp(-lowest - spacing * static_cast<float>(band + 1))) / spacing;
    tilt_[band] = host::exact_log(static_cast<float>(band + 4));
    const double along = (band + 0.5) / FEATURE_BANDS;
    for (u32 k = 1; k <= wobbles_.size(); ++k)
      wobbles_[k - 1][band] = static_cast<float>(audio::sin_pi(k * along)) / spacing;
    for (u32 k = 1; k <= ripples_.size(); ++k)
      ripples_[k - 1][band] = static_cast<float>(audio::cos_pi(k * along) / std::sqrt(k));
  }
}

PerBand Palette::places(Draws& draws, float strength, float oddness) const {
  constexpr float most_stretch = 0.08F;
  constexpr float wobble = 0.026F;  // About 30 mel.
  PerBand places{};
  add_times(places, draws.within(strength * most_stretch), stretch_);
  for (const PerBand& curve : wobbles_) add_times(places, draws.bell(strength * oddness * wobble), curve);
  for (u32 band = 0; band < FEATURE_BANDS; ++band)
    places[band] = std::clamp(places[band] + static_cast<float>(band), 0.0F, FEATURE_BANDS - 1.0F);
  return places;
}

PerBand Palette::ripple(Draws& draws, float decibels) const {
  PerBand logs{};
  for (const PerBand& curve : ripples_) add_times(logs, draws.bell(decibels * log_per_decibel), curve);
  return logs;
}

PerBand Palette::channel(Draws& draws, float strength) const {
  PerBand logs = ripple(draws, 2 * strength);
  const float gain = draws.within(5 * log_per_decibel * strength);
  for (float& each : logs) each += gain;
  return logs;
}

PerBand Palette::noise(Draws& draws) const {
  PerBand energies = ripple(draws, 2);
  add_times(energies, draws.between(-1, 4.4F), tilt_);  // White noise has about 3.6, after pre-emphasis.
  float total = 0;
  for (float& each : energies) {
    each = host::exact_exp(each);
    total += each;
  }
  const float scale = peak * host::exact_exp(-draws.between(5, 45) * log_per_decibel) / total;
  for (float& each : energies) each *= scale;
  return energies;
}

Matrix Palette::grains(Draws& draws) {
  Matrix factors(256, FEATURE_BANDS);
  for (std::size_t row = 0; row < factors.rows(); ++row) {
    // Higher bands are wider, and so steadier.
    for (u32 band = 0; band < FEATURE_BANDS; ++band)
      factors.row(row)[band] =
          host::exact_exp(draws.bell(0.8F - 0.4F * static_cast<float>(band) / FEATURE_BANDS));
  }
  return factors;
}

}  // namespace equirun::speech
