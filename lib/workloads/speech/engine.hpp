// What fitting, predicting and detecting share.
#pragma once

#include <equirun/speech.hpp>
#include <map>

#include "lib/workloads/speech/features.hpp"
#include "lib/workloads/speech/network.hpp"

namespace equirun::speech {

/// The three stages from files to logits. Either all run on devices, or all are the reference.
struct Engine {
  std::unique_ptr<audio::BandReader> bands;
  std::unique_ptr<Featurizer> features;
  std::unique_ptr<Networks> networks;
  Device* device = nullptr;  ///< The first; null for the reference.
  std::optional<Gemm> gemm;
  Ranks ranks;
};

/// Runs `work`, which must not communicate, and throws Stopped on every rank if any was asked to stop. The public
/// functions stop only here, since a rank that stopped alone would leave the others waiting.
void stop_together(const SpeechEngine& engine, const std::function<void()>& work = {});

/// detect_words with a chosen size of piece, which changes no result.
Detections detect_in_pieces(SpeechEngine& engine, const SpeechModel& model, const Recording& recording,
                            const DetectOptions& options, u32 piece_frames);

/// The logistic function, with the same bits on every host.
float probability_of(float logit);

/// Its file is a model file that also holds the state of training.
struct Checkpoint {
  SpeechModel model;           ///< The best so far.
  std::vector<float> weights;  ///< After the latest batch.
  std::vector<float> average;  ///< The running average of `weights`.
  std::vector<SpeechStep> steps;
  u32 kept_batch = 0;
  /// Every setting that affects the result, by name.
  std::map<std::string, std::string> settings;
};

void save_checkpoint(const Checkpoint& checkpoint, const std::string& path);
/// Throws InputError if the file is no checkpoint, or names the first of `settings` that it was not made with.
Checkpoint load_checkpoint(const std::string& path, const std::map<std::string, std::string>& settings);

}  // namespace equirun::speech
