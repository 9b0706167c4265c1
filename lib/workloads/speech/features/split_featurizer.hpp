#pragma once

#include <equirun/team.hpp>

#include "lib/workloads/speech/features.hpp"

namespace equirun::speech {

/// Each device takes some of the frames, and every rank gets all.
std::unique_ptr<Featurizer> split_featurizer(team::Roster& roster);

}  // namespace equirun::speech
