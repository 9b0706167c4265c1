// Chooses the sound for each batch of training. It depends on the recordings and the options alone, and a batch can be
// made without those before it.
#pragma once

#include "lib/workloads/speech/band_store.hpp"

namespace equirun::speech {

struct RecordingSplit {
  std::vector<u32> training;
  std::vector<u32> validation;
};

/// Leaves out `share` of the recordings, spread evenly over the words. Throws InputError if that leaves none in
/// either part, or a word without a recording to learn from.
RecordingSplit split_recordings(const AudioSet& audio, double share, u64 seed);

class Syllabus {
 public:
  /// The arguments must outlive it.
  Syllabus(const BandStore& store, const AudioSet& audio, std::span<const u32> recordings,
           const SpeechOptions& options);

  [[nodiscard]] u32 batches() const { return batches_; }
  /// The batches between validations. It grows with the sound, so that the number of validations stays about the same.
  [[nodiscard]] u32 validation_interval() const { return validation_interval_; }
  /// Band energies, with the words as spans. `index` counts from 0.
  [[nodiscard]] Batch batch(u32 index) const;
  /// Sets the model's shortest and longest.
  void measure_words(SpeechModel& model) const;

 private:
  /// Cuts a recording into excerpts, between its words.
  void add_recording(u32 recording, const Recording& labels);

  const BandStore& store_;
  u64 seed_;
  std::vector<BandStore::Excerpt> excerpts_;
  std::vector<std::size_t> first_words_{0};  // For each excerpt, in `words_`.
  std::vector<Span> words_;                  // In frames of their excerpts.
  std::size_t excerpts_per_batch_ = 1;
  u32 batches_ = 0;
  u32 validation_interval_ = 1;
};

}  // namespace equirun::speech
