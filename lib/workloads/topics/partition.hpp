#pragma once

#include <equirun/team.hpp>

#include "lib/workloads/topics/device/engine.hpp"

namespace equirun::topics {

/// Gives each device of the team some of every block's shards, and all the word tables.
std::unique_ptr<Trainer> make_split_engine(Team& team, const Problem& problem,
                                           const EngineOverrides& overrides = {});

}  // namespace equirun::topics
