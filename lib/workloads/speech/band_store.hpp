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
  /// The frames that the span touches; always at least one.
  [[nodiscard]] Range frames_of(std::size_t recording, const LabelledSpan& span) const;
  /// A clip's frames without the pauses at its ends that last at least `least_pause`.
  [[nodiscard]] Range without_pauses(u32 recording, u32 least_pause) const;
  [[nodiscard]] const std::string& digest() const { return digest_; }

  /// Some frames of one recording.
  struct Excerpt {
    u32 recording = 0;
    Range frames;
  };
  /// Reads the excerpts into a batch, each as one recording. The batch has no spans.
  [[nodiscard]] Batch fetch(std::span<const Excerpt> excerpts) const;

 private:
  store::SpillArea area_;
  store::Spill<float> energies_{area_};
  std::vector<u64> starts_{0};
  std::string digest_;
};

/// A row of logits for each span of `recordings`, with the same bits as if each recording were processed whole.
/// A clip is also tried without the pauses at its ends, and each word takes the better of its two logits.
Matrix span_logits(SpeechEngine& engine, const BandStore& store, const AudioSet& audio,
                   std::span<const u32> recordings, const Topology& topology, std::span<const float> weights);

/// Throws InputError for a span too long to be a word. In a labelled set, unlabelled spans may have any length.
void check_span_lengths(const AudioSet& audio);

}  // namespace equirun::speech
