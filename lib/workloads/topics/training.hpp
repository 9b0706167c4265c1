#pragma once

#include "lib/workloads/topics/trainer.hpp"

namespace equirun::topics {

/// Starts or resumes, sweeps until the options say to stop, and gathers the result.
TopicFit train(Trainer& trainer);

/// Folds the documents into the problem's model.
TopicInference infer(Trainer& trainer);

}  // namespace equirun::topics
