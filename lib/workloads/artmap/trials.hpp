// Short-lived models, for folds and for the search.
#pragma once

#include "lib/workloads/artmap/orders.hpp"

namespace equirun::artmap {

/// A callback for the share of some work that is done. It reports that share of `total` units to the context, which
/// must outlive it, and throws Stopped on a request. Any thread may call it.
std::function<void(double)> progress_in(const HostContext& context, std::string_view unit, u64 total);

struct Trial {
  ArtmapOptions options;
  const Split* split;
};

/// Throws InputError unless a model of these options can learn the examples.
void check_for_trials(const Examples& examples, const ArtmapOptions& options);

/// Trains as many at a time as fit, and hands each model to `use`, in order.
void train_all(ArtmapEngine& engine, const Examples& examples, const std::vector<Trial>& trials,
               const std::function<void(std::size_t, ArtmapModel)>& use,
               const std::function<void(double)>& progress);

/// The best options for each of the sets of rows, judged within it. check_for_trials must have passed.
std::vector<ArtmapOptions> search_each(ArtmapEngine& engine, const Examples& examples,
                                       const std::vector<Rows>& sets, const ArtmapOptions& options,
                                       const ArtmapSearch& search);

}  // namespace equirun::artmap
