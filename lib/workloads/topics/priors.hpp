#pragma once

#include "lib/workloads/topics/trainer.hpp"

namespace equirun::topics {

/// If it is time after `sweeps`, fits the priors that the options want learned to the trainer's tables, and puts
/// them into those.
void learn_priors(Trainer& trainer, std::uint32_t sweeps, Priors& priors);

}  // namespace equirun::topics
