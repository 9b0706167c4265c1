// Turns band energies into MFCCs, with or without augmentation. docs/features.md gives the formulas.
#pragma once

#include <equirun/runtime/device.hpp>
#include <memory>

#include "lib/base/host_math.hpp"
#include "lib/workloads/speech/bands/bands.hpp"

namespace equirun::host {
#include "speech/feature_tables.cl"
}  // namespace equirun::host

namespace equirun::speech {

struct AugmentationOptions {
  u64 seed = 0;
  u32 batch = 0;  ///< Selects the stream of random numbers.
  bool augment = true;
  double background = 1;  ///< As in SpeechOptions.
};

struct AugmentationPlan;

struct FeatureInput {
  const Matrix& recorded;                  ///< Band energies.
  const Batch& layout;                     ///< Where the recordings of the result start.
  const AugmentationPlan* plan = nullptr;  ///< If null, the frames are the recorded ones.

  [[nodiscard]] u32 frames() const { return layout.starts.back(); }
};

class Featurizer {
 public:
  /// A frame's features depend on no frame further off than this.
  static constexpr u32 reach = 30;

  virtual ~Featurizer() = default;

  /// Replaces the energies by MFCCs, and keeps the recordings and the spans.
  Batch plain(Batch bands);

  /// Makes a training batch, with each word once and with background spans. Each recording of `bands` is a clip
  /// of one word, or an excerpt whose spans are all the words in it.
  Batch augmented(const Batch& bands, const FeatureSettings& settings, const AugmentationOptions& options);

 private:
  virtual Matrix cepstra(const FeatureInput& input) = 0;
};

std::unique_ptr<Featurizer> device_featurizer(Device& device);
std::unique_ptr<Featurizer> reference_featurizer();

static_assert(FEATURE_BANDS == FeatureSettings::bands &&
              FEATURE_COEFFICIENTS == FeatureSettings::coefficients);
static_assert(FEATURE_REACH == Featurizer::reach &&
              FEATURE_SILENCE == static_cast<float>(audio::energy_floor));

/// Converts decibels to the natural logarithm of a ratio of energies.
inline constexpr float log_per_decibel = 0.230258509F;
/// A frame's loudness counts towards its neighbours' level, less this much for each frame of distance.
inline constexpr float decay_decibels = 0.3F;

/// Undoes part of the pre-emphasis, so that hiss neither sets the level nor stands far above the floor.
constexpr double band_weight(u32 band) {
  return 16.0 / ((band + 4) * (band + 4));
}

/// Scales each coefficient to about 1 for speech.
constexpr double coefficient_scale(u32 coefficient) {
  return coefficient == 0 ? 0.093 : 0.33 + 0.2 * coefficient;
}

}  // namespace equirun::speech
