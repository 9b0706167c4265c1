// Short-lived models, for folds and for the search.
#pragma once

#include "lib/workloads/artmap/orders.hpp"

namespace equirun::artmap {

struct Trial {
  ArtmapOptions options;
  const Split* split;
};

/// Throws InputError unless a model of these options can learn the examples.
void check_for_trials(const Examples& examples, const ArtmapOptions& options);

/// Trains as many at a time as fit, and hands each model to `use`, in order.
/// Meanwhile the engine's progress goes from `begun` to `ended`.
void train_all(ArtmapEngine& engine, const Examples& examples, const std::vector<Trial>& trials,
               const std::function<void(std::size_t, ArtmapModel)>& use, double begun = 0, double ended = 1);

}  // namespace equirun::artmap
