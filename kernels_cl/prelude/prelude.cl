// One dialect for every back end. Each kernel file starts by including this.
// lib/compute/source.cpp defines the macros that describe the device, such as SHAPE_CPU and MATH_FAST.
#pragma once

#if defined(__CUDACC__)
#include "prelude/cuda.cl"
#elif defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#include "prelude/opencl.cl"
#else
#include "prelude/host.cl"
#endif
