// Random inputs for a network, for self-tests and benchmarks.
#pragma once

#include "lib/speech/batch.hpp"
#include "lib/speech/topology.hpp"

namespace equirun::speech {

struct BatchShape {
  u32 frames = 0;
  u32 longest_recording = 0;
  Range span_lengths;
  u32 words = 0;
  /// Otherwise the spans follow one another and cover every frame.
  bool gaps_and_overlaps = false;
};

Batch synthetic_batch(const BatchShape& shape);

}  // namespace equirun::speech
