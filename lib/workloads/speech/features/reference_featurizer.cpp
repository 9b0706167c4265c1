// The formulas of docs/features.md, frame by frame in double precision.
#include <array>
#include <numbers>

#include "lib/workloads/speech/features/augmentation.hpp"

namespace equirun::speech {

namespace {

/// A frame's energies, less the floor that the front end adds.
using Sound = std::array<double, FeatureSettings::bands>;

Sound sound_of(std::span<const float> energies) {
  Sound sound{};
  for (u32 band = 0; band < sound.size(); ++band)
    sound[band] = std::max(double{energies[band]} - FEATURE_SILENCE, 0.0);
  return sound;
}

Sound augmented_sound(const Matrix& recorded, const AugmentationPlan& plan, const host::FrameRecipe& recipe) {
  const host::BandEffects& effect = plan.effects[recipe.effect];
  Sound sound{};
  for (u32 band = 0; band < sound.size(); ++band)
    sound[band] = double{effect.noise[band]} * plan.noise_factors.row(recipe.noise_row)[band];
  if (recipe.row == PAUSE_ROW) return sound;

  const Sound before = sound_of(recorded.row(recipe.row));
  const Sound after = recipe.between > 0 ? sound_of(recorded.row(recipe.row + 1)) : before;
  const auto log_at = [&](double place) {
    const auto band = static_cast<std::size_t>(place);
    return std::lerp(std::log(before[band] + FEATURE_NOTHING), std::log(after[band] + FEATURE_NOTHING),
                     double{recipe.between});
  };
  for (u32 band = 0; band < sound.size(); ++band) {
    const double place = effect.warp[band];
    const double warped =
        std::lerp(log_at(std::floor(place)), log_at(std::ceil(place)), place - std::floor(place));
    sound[band] += std::exp(warped + effect.gains[band]);
  }
  return sound;
}

/// The level at each frame of one recording.
std::vector<double> levels_of(std::span<const Sound> sounds) {
  constexpr std::size_t reach = Featurizer::reach;
  std::vector<double> levels(sounds.size(), FEATURE_SILENCE);
  for (std::size_t frame = 0; frame < sounds.size(); ++frame) {
    double loudness = 0;
    for (u32 band = 0; band < FEATURE_BANDS; ++band)
      loudness += band_weight(band) * sounds[frame][band] / FEATURE_BANDS;
    for (std::size_t other = frame - std::min(frame, reach); other <= frame + reach && other < sounds.size();
         ++other) {
      const auto distance = static_cast<double>(std::max(frame, other) - std::min(frame, other));
      levels[other] = std::max(levels[other], loudness * std::pow(10, -decay_decibels * distance / 10));
    }
  }
  return levels;
}

void write_cepstrum(const Sound& sound, double level, std::span<float> cepstrum) {
  Sound roots{};
  for (u32 band = 0; band < roots.size(); ++band) {
    roots[band] = std::pow(band_weight(band) * sound[band] / level + FEATURE_FLOOR, 0.125) -
                  std::pow(double{FEATURE_FLOOR}, 0.125);
  }
  for (u32 k = 0; k < cepstrum.size(); ++k) {
    double sum = 0;
    for (u32 band = 0; band < roots.size(); ++band)
      sum += roots[band] * std::cos(std::numbers::pi * k * (band + 0.5) / FEATURE_BANDS);
    cepstrum[k] = static_cast<float>(coefficient_scale(k) * sum);
  }
}

class ReferenceFeaturizer final : public Featurizer {
  Matrix cepstra(const FeatureInput& input) override {
    const std::vector<u32>& starts = input.layout.starts;
    Matrix result(input.frames(), FeatureSettings::coefficients);
    for (std::size_t recording = 0; recording + 1 < starts.size(); ++recording) {
      std::vector<Sound> sounds;
      for (u32 frame = starts[recording]; frame < starts[recording + 1]; ++frame) {
        sounds.push_back(input.plan == nullptr
                             ? sound_of(input.recorded.row(frame))
                             : augmented_sound(input.recorded, *input.plan, input.plan->recipes[frame]));
      }
      const std::vector<double> levels = levels_of(sounds);
      for (std::size_t frame = 0; frame < sounds.size(); ++frame)
        write_cepstrum(sounds[frame], levels[frame], result.row(starts[recording] + frame));
    }
    return result;
  }
};

}  // namespace

std::unique_ptr<Featurizer> reference_featurizer() {
  return std::make_unique<ReferenceFeaturizer>();
}

}  // namespace equirun::speech
