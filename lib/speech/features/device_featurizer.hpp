#pragma once

#include "lib/primitives/programs.hpp"

namespace equirun::speech {

/// How device_featurizer() builds its kernels.
primitives::KernelFile features_file(const primitives::Tuning& tuning);

}  // namespace equirun::speech
