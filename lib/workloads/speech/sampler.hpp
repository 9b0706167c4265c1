// Samples the sound for each training batch. A batch depends only on the recordings, the options and its index.
#pragma once

#include "lib/workloads/speech/band_store.hpp"

namespace equirun::speech {

struct RecordingSplit {
  std::vector<u32> training;
  std::vector<u32> validation;
};

/// Holds out `share` of the recordings, stratified by word. Throws InputError if the validation set would have no
/// label, or a word no training recording.
RecordingSplit split_recordings(const AudioSet& audio, double share, u64 seed);

class BatchSampler {
 public:
  /// The arguments must outlive it.
  BatchSampler(const BandStore& store, const AudioSet& audio, std::span<const u32> recordings,
               const SpeechOptions& options);

  [[nodiscard]] u32 batches() const { return batches_; }
  /// Batches between validations. It grows with the data, so that the number of validations stays about the same.
  [[nodiscard]] u32 validation_interval() const { return validation_interval_; }
  /// Band energies, with the words as spans. `index` counts from 0.
  [[nodiscard]] Batch batch(u32 index) const;
  /// Fills a new model's `shortest` and `longest`.
  void set_word_lengths(SpeechModel& model) const;

 private:
  /// Cuts a recording into excerpts, between its words.
  void add_recording(u32 recording, const Recording& labels);

  const BandStore& store_;
  u64 seed_;
  std::vector<BandStore::Excerpt> excerpts_;
  std::vector<std::size_t> first_words_{0};  // Where each excerpt's words start in `words_`.
  std::vector<Span> words_;                  // Counted from the start of their excerpts.
  std::size_t excerpts_per_batch_ = 1;
  u32 batches_ = 0;
  u32 validation_interval_ = 1;
};

}  // namespace equirun::speech
