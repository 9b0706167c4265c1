// What the kernels and the reference agree on. docs/features.md gives the formulas.
#pragma once

#include "lib/base/host_math.hpp"
#include "lib/workloads/speech/bands/framing.hpp"
#include "lib/workloads/speech/features.hpp"

namespace equirun::host {
#include "speech/feature_tables.cl"
}  // namespace equirun::host

namespace equirun::speech {

using host::u32;
using host::u64;

static_assert(FEATURE_BANDS == FeatureSettings::bands &&
              FEATURE_COEFFICIENTS == FeatureSettings::coefficients);
static_assert(FEATURE_REACH == Featurizer::reach &&
              FEATURE_SILENCE == static_cast<float>(audio::energy_floor));

/// Times this, decibels are the logarithm of a ratio of energies.
inline constexpr float log_per_decibel = 0.230258509F;
/// A frame counts towards its neighbours' level with so many decibels less for each frame between them.
inline constexpr float fading_decibels = 0.3F;

/// Takes back part of the pre-emphasis, so that hiss neither sets the level nor stands far above the floor.
constexpr double band_weight(u32 band) {
  return 16.0 / ((band + 4) * (band + 4));
}

/// Brings each coefficient of speech to about 1.
constexpr double coefficient_scale(u32 coefficient) {
  return coefficient == 0 ? 0.093 : 0.33 + 0.2 * coefficient;
}

}  // namespace equirun::speech
