// Augmentation. The host plans every random choice for a batch, and the device or the reference applies them.
#pragma once

#include <array>

#include "lib/workloads/speech/features.hpp"

namespace equirun::speech {

/// Successive numbers of the counter-based generator. An expression must not draw twice, since C++ leaves the order
/// of evaluation open.
class RandomStream {
 public:
  RandomStream(u64 seed, u64 stream) : seed_(seed), stream_(stream) {}

  /// `count` is above 0.
  u32 below(std::size_t count) { return static_cast<u32>(next() * u64{count} >> 32); }
  float uniform() { return host::random_unit(next()); }
  bool chance(float probability) { return uniform() < probability; }
  float between(float low, float high) { return low + (high - low) * uniform(); }
  float within(float bound) { return between(-bound, bound); }

  /// The sum of three uniform numbers, so never beyond three deviations.
  float normal(float deviation) {
    float sum = 0;
    for (int term = 0; term < 3; ++term) sum += within(deviation);
    return sum;
  }

 private:
  u32 next() {
    if (drawn_ % 4 == 0) bits_ = host::random_bits(seed_, stream_, drawn_ / 4);
    return bits_.word[drawn_++ % 4];
  }

  u64 seed_;
  u64 stream_;
  u64 drawn_ = 0;
  host::RandomBits bits_{};
};

using PerBand = std::array<float, FeatureSettings::bands>;

/// RandomStream random speakers, microphones and noise, each as its effect on every band.
class Augmenter {
 public:
  /// Every word is normalised to this energy in its loudest frame.
  static constexpr float peak = 1e-4F;

  explicit Augmenter(const FeatureSettings& settings);

  /// Vocal tract length perturbation, as BandEffects::warp. `strength` scales all of it, and `distortion` only the part
  /// that moves formants against each other.
  [[nodiscard]] PerBand warp(RandomStream& random, float strength, float distortion) const;
  /// The logarithms of a gain and a smooth frequency response.
  [[nodiscard]] PerBand channel(RandomStream& random, float strength) const;
  /// The energies of coloured noise, anywhere from rumble to hiss.
  [[nodiscard]] PerBand noise(RandomStream& random) const;
  /// Rows of random factors that make steady noise vary from frame to frame.
  [[nodiscard]] static Matrix noise_factors(RandomStream& random);

 private:
  [[nodiscard]] PerBand ripple(RandomStream& random, float decibels) const;

  PerBand stretch_{};  // By how many bands each shifts when the logarithm of every frequency grows by 1.
  PerBand tilt_{};
  std::array<PerBand, 3> wobbles_{};
  std::array<PerBand, 6> ripples_{};
};

/// A span is too like a word to be background if their intersection over union reaches `word_overlap`, and both ends
/// lie within `word_leeway` frames.
inline constexpr double word_overlap = 0.55;
inline constexpr double word_leeway = 12;

/// Where background spans are drawn.
struct Anchors {
  std::vector<Span> sounds;  ///< Words and distractors that have context around them.
  std::vector<u32> gaps;     ///< Frames away from any label.
};

/// Draws up to `count` spans that hold no word. Each lies within one recording of `batch`, whose spans are its words.
std::vector<Span> draw_background(const Batch& batch, const Anchors& anchors, std::size_t count,
                                  RandomStream& random);

struct AugmentationPlan {
  Batch layout;                            ///< The recordings and spans, without their frames.
  std::vector<host::FrameRecipe> recipes;  ///< One for each frame.
  std::vector<host::BandEffects> effects;  ///< In the order in which the recipes use them. None is unused.
  Matrix noise_factors;
};

AugmentationPlan plan_augmentation(const Batch& bands, const FeatureSettings& settings,
                                   const AugmentationOptions& options);

}  // namespace equirun::speech
