// The band energies of a set of recordings, read once and then fetched in any order.
#pragma once

#include "lib/data/store/spill.hpp"
#include "lib/workloads/speech/engine.hpp"

namespace equirun::speech {

class BandStore {
 public:
  /// Beyond the context's limit on memory, the energies wait in a temporary file.
  BandStore(SpeechEngine& engine, const AudioSet& audio, const FeatureSettings& settings);

  [[nodiscard]] u32 frames(std::size_t recording) const {
    return static_cast<u32>(starts_[recording + 1] - starts_[recording]);
  }
  /// At least one frame: those that the span touches.
  [[nodiscard]] Range frames_of(std::size_t recording, const LabelledSpan& span) const;
  /// A clip's frames without the pauses at its ends that last at least `least_pause`.
  [[nodiscard]] Range without_pauses(u32 recording, u32 least_pause) const;
  /// Of all the energies.
  [[nodiscard]] const std::string& digest() const { return digest_; }

  /// Some frames of one recording.
  struct Excerpt {
    u32 recording = 0;
    Range frames;
  };
  /// A batch without spans, with each excerpt as a recording.
  [[nodiscard]] Batch fetch(std::span<const Excerpt> excerpts) const;

 private:
  store::SpillArea area_;
  store::Spill<float> energies_{area_};
  std::vector<u64> starts_{0};
  std::string digest_;
};

/// A row for each span of the chosen recordings, in their order, with the bits that each whole recording would give.
/// A clip is also tried without the pauses at its ends, and each word takes the better of its two logits.
Matrix span_logits(SpeechEngine& engine, const BandStore& store, const AudioSet& audio,
                   std::span<const u32> recordings, const FeatureSettings& settings, const Topology& topology,
                   std::span<const float> weights);

/// Throws InputError for a span too long to be a word. In a set with labels, a span without one is background, and may be longer.
void check_span_lengths(const AudioSet& audio);

}  // namespace equirun::speech
