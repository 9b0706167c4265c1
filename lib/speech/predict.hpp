#pragma once

#include "lib/speech/band_store.hpp"

namespace equirun::speech {

/// For each span of the chosen recordings, in their order, as if each recording were heard whole.
Matrix span_logits(Engine& engine, const BandStore& store, const AudioSet& audio,
                   std::span<const u32> recordings, const FeatureSettings& settings, const Topology& topology,
                   std::span<const float> weights);

}  // namespace equirun::speech
