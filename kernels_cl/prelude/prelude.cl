// One dialect for every back end. Each kernel file starts by including this.
// The build defines SHAPE_CPU, SHUFFLE_WIDTH, HAS_WARP_REDUCE, HAS_ATOMIC_64 and MATH_FAST.
#pragma once

#if defined(__CUDACC__)
#include "prelude/cuda.cl"
#elif defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#include "prelude/opencl.cl"
#else
#include "prelude/host.cl"
#endif

#if SHUFFLE_WIDTH
#include "prelude/warp.cl"
#endif
