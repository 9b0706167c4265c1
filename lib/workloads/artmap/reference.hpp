#pragma once

#include "lib/workloads/artmap/engine.hpp"

namespace equirun::artmap {

std::unique_ptr<Engine> reference_engine();

/// The closest comparison of two scores, or of two volumes, on which the first member's learning of the first
/// row would rest. Where it is within rounding, a device may choose otherwise.
double reference_margin(const ArtmapModel& model, const Examples& examples);

}  // namespace equirun::artmap
