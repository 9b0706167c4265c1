// Random speakers, microphones and noise, as what they do to each band.
#pragma once

#include <array>

#include "lib/workloads/speech/features/draws.hpp"
#include "lib/workloads/speech/features/tables.hpp"

namespace equirun::speech {

using PerBand = std::array<float, FeatureSettings::bands>;

class Palette {
 public:
  /// Staged words have about this much energy in their loudest frame.
  static constexpr float peak = 1e-4F;

  explicit Palette(const FeatureSettings& settings);

  /// Voice::places for another vocal tract. `strength` scales all of it, and `oddness` what moves formants apart.
  [[nodiscard]] PerBand places(Draws& draws, float strength, float oddness) const;
  /// The logarithms of a gain and a smooth frequency response.
  [[nodiscard]] PerBand channel(Draws& draws, float strength) const;
  /// Energies, anywhere from rumble to hiss.
  [[nodiscard]] PerBand noise(Draws& draws) const;
  /// Rows of factors by which steady noise differs from frame to frame.
  [[nodiscard]] static Matrix grains(Draws& draws);

 private:
  [[nodiscard]] PerBand ripple(Draws& draws, float decibels) const;

  PerBand stretch_{};  // How many bands each moves as the logarithm of every frequency grows by 1.
  PerBand tilt_{};
  std::array<PerBand, 3> wobbles_{};
  std::array<PerBand, 6> ripples_{};
};

}  // namespace equirun::speech
