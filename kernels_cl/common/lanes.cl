// Rows of floats are cut into vectors of 16 lanes, and `lanes` is what one item holds of a vector:
// all of it in the cpu shape, and four neighbouring `real`s in the gpu shape, where four items share it.
// Arithmetic on `lanes` is written once. Rows start on a vector's boundary.
// With LANES_DOUBLE the numbers are doubles, which have no exp or log.
#pragma once

#include "common/vector.cl"

#define VECTOR 16

#if SHAPE_CPU

#if LANES_DOUBLE
typedef double16 lanes;
#define to_lanes convert_double16
#define to_lane_mask convert_long16
#else
typedef real lanes;
#define to_lanes to_real
#define to_lane_mask
#endif
#define ITEMS_PER_VECTOR 1
#define lanes_of(x) ((lanes)(x))
#define lanes_exp real_exp
#define lanes_log real_log

// Clamps. The bound must not be zero, nor `x` NaN, so that each shape can use its one-instruction form and agree.
INLINE lanes lanes_at_least(lanes x, lanes least) {
  return x > least ? x : least;
}

INLINE lanes lanes_at_most(lanes x, lanes most) {
  return x < most ? x : most;
}

#else

#define ITEMS_PER_VECTOR 4

#if LANES_DOUBLE
typedef Double4 lanes;
#define make_lanes double4_of
#else
typedef float4 lanes;
#define make_lanes make_float4

INLINE lanes lanes_exp(lanes x) {
  return make_float4(exact_exp(x.x), exact_exp(x.y), exact_exp(x.z), exact_exp(x.w));
}

INLINE lanes lanes_log(lanes x) {
  return make_float4(exact_log(x.x), exact_log(x.y), exact_log(x.z), exact_log(x.w));
}
#endif

INLINE lanes lanes_of(scalar x) {
  return make_lanes(x, x, x, x);
}

INLINE lanes lanes_at_least(lanes x, lanes least) {
  return fmax(x, least);
}

INLINE lanes lanes_at_most(lanes x, lanes most) {
  return -fmax(-x, -most);
}

#endif

#define LANES_PER_ITEM (VECTOR / ITEMS_PER_VECTOR)

// `from` and `to` point at the item's own lanes of vector 0.
INLINE lanes lanes_load(GLOBAL const scalar* from, u32 vector) {
  return ((GLOBAL const lanes*)from)[vector * ITEMS_PER_VECTOR];
}

INLINE void lanes_store(GLOBAL scalar* to, u32 vector, lanes x) {
  ((GLOBAL lanes*)to)[vector * ITEMS_PER_VECTOR] = x;
}
