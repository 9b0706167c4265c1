#pragma once

#include <equirun/team.hpp>

#include "lib/workloads/artmap/engine.hpp"

namespace equirun::artmap {

/// A module learns its rows in order, so the devices divide the modules: an ensemble's members, the folds and the
/// candidates of a search. When predicting they divide the rows.
std::unique_ptr<Engine> split_engine(distributed::DeviceGroup& group, ArtmapKernel kernel);

}  // namespace equirun::artmap
