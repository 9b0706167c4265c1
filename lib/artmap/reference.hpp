#pragma once

#include "lib/artmap/engine.hpp"

namespace equirun::artmap {

std::unique_ptr<Engine> reference_engine();

struct Decision {
  u32 category = 0;  ///< The number of categories stands for a new one.
  /// The closest comparison of two scores, or of two volumes, that the choice rested on.
  /// Where it is within rounding, a device may choose otherwise.
  double margin = 0;
};

/// Which category of `module` would learn the row.
Decision reference_decision(const Module& module, std::span<const float> row, u32 outcome);

}  // namespace equirun::artmap
