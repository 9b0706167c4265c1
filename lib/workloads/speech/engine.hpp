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

/// The logistic function, with the same bits on every host.
float probability_of(float logit);

}  // namespace equirun::speech
