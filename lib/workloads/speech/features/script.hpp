// Every random choice for one batch of training. The device or the reference then only follows it.
#pragma once

#include "lib/workloads/speech/features/tables.hpp"

namespace equirun::speech {

struct Script {
  Batch staged;                     ///< Still without frames.
  std::vector<host::Cue> cues;      ///< One for each of those.
  std::vector<host::Voice> voices;  ///< In the order in which the cues use them, and none is unused.
  Matrix grains;
};

Script write_script(const Batch& bands, const FeatureSettings& settings, const Staging& staging);

}  // namespace equirun::speech
