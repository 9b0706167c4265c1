// The kernels' exp, log and random numbers, compiled for the host. The C library's results vary with the CPU.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace equirun::host {

#include "common/math.cl"
#include "common/random.cl"

}  // namespace equirun::host

#undef INLINE
#undef SHAPE_CPU
