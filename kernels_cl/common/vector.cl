// The vector type that lets one source serve both shapes. In the cpu shape a `real` is a cache line of LANES numbers,
// and in the gpu shape it is one number. `whole` and `wide` are integers of 32 and 64 bits, with a float's lanes.
// With LANES_DOUBLE the numbers are doubles, which have arithmetic and loads, but none of the functions below.
#pragma once

#include "common/math.cl"

#if LANES_DOUBLE
typedef double scalar;
#else
typedef float scalar;
#endif

// Four numbers that move as one. AMD's and Intel's compilers copy a plain struct through scratch memory. NVRTC keeps a
// union in pairs of registers, whose bank conflicts slow the matrix product by 6%.
#ifdef __CUDACC__
typedef struct __attribute__((aligned(16))) {
  scalar at[4];
} Four;
#else
typedef union {
  scalar at[4];
  u32x4 words[sizeof(scalar) / 4];
} Four;
#endif

#if SHAPE_CPU

#if LANES_DOUBLE
typedef double8 real;
#define LANES 8
#else
typedef float16 real;
#define LANES 16
#endif
typedef int16 whole;
typedef long16 wide;
#define real_exp exact_exp16
#define real_log exact_log16
#define whole_bits as_int16
#define to_whole convert_int16
#define to_wide convert_long16
#define to_real convert_float16
#define LANE_INDEX ((int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define lane_numbers() LANE_INDEX
#define any_lane(holds) any(holds)
#define unpack(x, each) vstore16(x, 0, each)
#define pack(each) vload16(0, each)

#else

typedef scalar real;
#define LANES 1
typedef i32 whole;
typedef i64 wide;
#define real_exp exact_exp
#define real_log exact_log
#define whole_bits bits_of
#define to_whole(x) ((i32)(x))
#define to_wide(x) ((i64)(x))
#define to_real(x) ((float)(x))
#define lane_numbers() 0
#define any_lane(holds) (holds)
#define unpack(x, each) ((each)[0] = (x))
#define pack(each) ((each)[0])

#endif

// The pointer must be aligned to LANES elements.
#define real_at(pointer) (*(GLOBAL real*)(pointer))
#define whole_at(pointer) (*(GLOBAL whole*)(pointer))

// Keeps `count` of a loop's loads in flight, to hide a GPU's latency. A CPU does that without unrolling.
#if SHAPE_CPU
#define UNROLL_LOADS(count) NO_UNROLL
#else
#define PRAGMA_OF(words) _Pragma(#words)
#define UNROLL_LOADS(count) PRAGMA_OF(unroll count)
#endif
