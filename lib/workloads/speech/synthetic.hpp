// Synthetic inputs, for self-tests and benchmarks.
#pragma once

#include <equirun/audio.hpp>

#include "lib/workloads/speech/network.hpp"

namespace equirun::speech {

struct BatchShape {
  u32 frames = 0;
  u32 longest_recording = 0;
  Range span_lengths;
  u32 words = 0;
  /// If false, the spans follow one another and cover every frame.
  bool gaps_and_overlaps = false;
};

Batch synthetic_batch(const BatchShape& shape);

/// A WAV file in memory, at 11,025 Hz: buzzes that rise, fall or warble, with quiet noise between.
class SyntheticRecording {
 public:
  /// Each pause lasts from `pause_seconds` to twice that.
  SyntheticRecording(u32 words, u64 seed, double pause_seconds = 0.2);
  SyntheticRecording(const SyntheticRecording&) = delete;
  SyntheticRecording& operator=(const SyntheticRecording&) = delete;
  ~SyntheticRecording();

  [[nodiscard]] const AudioSet& audio() const { return audio_; }
  [[nodiscard]] const Recording& recording() const { return audio_.recordings.front(); }

 private:
  int descriptor_;
  AudioSet audio_;
};

}  // namespace equirun::speech
