#pragma once

#include <equirun/speech.hpp>

#include "lib/workloads/speech/bands/bands.hpp"
#include "lib/workloads/speech/features.hpp"
#include "lib/workloads/speech/network.hpp"

namespace equirun::speech {

/// The three stages from files to logits, all on devices or all the reference's.
struct Engine {
  std::unique_ptr<audio::BandReader> bands;
  std::unique_ptr<Featurizer> features;
  std::unique_ptr<Networks> networks;
  std::optional<Shape> shape;
  std::optional<Gemm> gemm;
  Ranks ranks;
};

/// Runs `work`, which involves no other rank, and throws Stopped on every rank if any was asked to stop. A rank that
/// stopped by itself would leave the others waiting, so the public functions hold off a stop everywhere else.
void stop_together(const SpeechEngine& engine, const std::function<void()>& work = {});

/// detect_words, scanning about so many frames at a time. That changes no result.
Detections detect_in_pieces(SpeechEngine& engine, const SpeechModel& model, const Recording& recording,
                            const DetectOptions& options, u32 piece_frames);

/// The logistic function, with the same bits on every host.
float probability_of(float logit);

}  // namespace equirun::speech
