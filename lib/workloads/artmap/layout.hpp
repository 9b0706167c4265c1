// The kernels' layouts and constants, compiled for the host.
#pragma once

#include "lib/base/host_math.hpp"

namespace equirun::host {

#define INLINE inline
#include "artmap/layout.cl"
#undef INLINE

}  // namespace equirun::host
