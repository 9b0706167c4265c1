#pragma once

#include "lib/workloads/speech/band_store.hpp"

namespace equirun::speech {

/// For each span of the chosen recordings, in their order, as if each recording were heard whole.
/// A clip is also tried without the pauses at its ends, and each word takes the better of its two logits.
Matrix span_logits(Engine& engine, const BandStore& store, const AudioSet& audio,
                   std::span<const u32> recordings, const FeatureSettings& settings, const Topology& topology,
                   std::span<const float> weights);

/// Throws what predict_speech would for these recordings, so that a bad one is found before a long training.
void check_audio(const AudioSet& audio, unsigned threads);

}  // namespace equirun::speech
