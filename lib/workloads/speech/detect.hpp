#pragma once

#include "lib/workloads/speech/engine.hpp"

namespace equirun::speech {

/// detect_words, scanning about so many frames at a time. That changes no result.
Detections detect_in_pieces(SpeechEngine& engine, const SpeechModel& model, const Recording& recording,
                            const DetectOptions& options, u32 piece_frames);

}  // namespace equirun::speech
