// exact_exp and exact_log give the same bits on every device and on the host. Devices also get division.cl.
#pragma once

#include "prelude/prelude.cl"
#if defined(__CUDACC__) || !defined(__cplusplus)
#include "common/division.cl"
#endif

#define REAL float
#define INTEGER i32
#define NAME(function) exact_##function
#define BITS_OF bits_of
#define FROM_BITS from_bits
#define TO_REAL (float)
#include "common/exp_log.cl"

#if SHAPE_CPU
#define REAL float16
#define INTEGER int16
#define NAME(function) exact_##function##16
#define BITS_OF as_int16
#define FROM_BITS as_float16
#define TO_REAL convert_float16
#include "common/exp_log.cl"
#endif
