// Augmentation. The host makes every random choice for a batch in advance, and the device or the reference applies them.
#pragma once

#include <array>

#include "lib/workloads/speech/features/tables.hpp"

namespace equirun::speech {

/// Random numbers, one after another. C++ leaves the order of operands and arguments open, so an expression
/// must not draw twice.
class Draws {
 public:
  Draws(std::uint64_t seed, std::uint64_t stream) : seed_(seed), stream_(stream) {}

  /// `count` is above 0.
  std::uint32_t below(std::size_t count) {
    return static_cast<std::uint32_t>(next() * std::uint64_t{count} >> 32);
  }
  float unit() { return host::random_unit(next()); }
  bool chance(float probability) { return unit() < probability; }
  float between(float low, float high) { return low + (high - low) * unit(); }
  float within(float bound) { return between(-bound, bound); }

  /// Nearly normal, and never beyond three deviations.
  float bell(float deviation) {
    float sum = 0;
    for (int term = 0; term < 3; ++term) sum += within(deviation);
    return sum;
  }

 private:
  std::uint32_t next() {
    if (drawn_ % 4 == 0) bits_ = host::random_bits(seed_, stream_, drawn_ / 4);
    return bits_.word[drawn_++ % 4];
  }

  std::uint64_t seed_;
  std::uint64_t stream_;
  std::uint64_t drawn_ = 0;
  host::RandomBits bits_{};
};

using PerBand = std::array<float, FeatureSettings::bands>;

/// Draws random speakers, microphones and noise, each as its effect on every band.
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

/// A span is too like a word to be background if their intersection is at least this share of their union, and
/// neither end is more than so many frames off.
inline constexpr double word_overlap = 0.55;
inline constexpr double word_leeway = 12;

/// Where background spans are drawn.
struct Landmarks {
  std::vector<Span> sounds;          ///< Words and decoys with something around them.
  std::vector<std::uint32_t> lulls;  ///< Frames away from any label.
};

/// Draws up to `count` spans that hold no word, each within one recording of `staged`, whose spans are its words.
std::vector<Span> draw_background(const Batch& staged, const Landmarks& landmarks, std::size_t count,
                                  Draws& draws);

/// The plan of one augmented batch.
struct Script {
  Batch staged;                     ///< Its recordings and spans; the frames are still to be computed.
  std::vector<host::Cue> cues;      ///< For each frame, how to make it.
  std::vector<host::Voice> voices;  ///< In the order in which the cues use them, and none is unused.
  Matrix grains;
};

Script write_script(const Batch& bands, const FeatureSettings& settings, const Staging& staging);

}  // namespace equirun::speech
