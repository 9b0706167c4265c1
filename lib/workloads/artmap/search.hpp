#pragma once

#include "lib/workloads/artmap/engine.hpp"

namespace equirun::artmap {

/// The best options for each of the sets of rows, judged within it. check_for_trials must have passed.
std::vector<ArtmapOptions> search_each(ArtmapEngine& engine, const Examples& examples,
                                       const std::vector<Rows>& sets, const ArtmapOptions& options,
                                       const ArtmapSearch& search);

}  // namespace equirun::artmap
