// 64-bit fixed point for `lanes`. Integer sums are the same in any order, so they may be shared.
// The caller scales by a power of two that keeps every sum below 2^62.
// In memory, lane 4i + j of a vector is sum 4j + i. That suits the gpu shape, and the cpu shape follows it, so that
// the sums of any two devices can be added.
#pragma once

#include "common/lanes.cl"

#if SHAPE_CPU

// Most CPUs convert vectors of floats to 32 bits only.
#if defined(__AVX512DQ__) || LANES_DOUBLE
#define CONVERTS_IN_HALVES 0
#else
#define CONVERTS_IN_HALVES 1
#endif

typedef long16 fixed;
#define fixed_zero() ((long16)0)
#define fixed_add(a, b) ((a) + (b))
#define transposed_lanes(x) (x).s048C159D26AE37BF
#define fixed_to_lanes(x) transposed_lanes(to_lanes(x))  // Rounds to nearest.

// Rounds towards zero.
INLINE fixed fixed_of(lanes x) {
  x = transposed_lanes(x);
#if CONVERTS_IN_HALVES
  // The split is exact.
  const int16 high = convert_int16(x * 0x1p-31f);
  const int16 low = convert_int16(fma(convert_float16(high), lanes_of(-0x1p31f), x));
  return (convert_long16(high) << 31) + convert_long16(low);
#else
  return convert_long16(x);
#endif
}

INLINE fixed fixed_load(GLOBAL const i64* from, u32 vector) {
  return ((GLOBAL const long16*)from)[vector];
}

INLINE void fixed_store(GLOBAL i64* to, u32 vector, fixed x) {
  ((GLOBAL long16*)to)[vector] = x;
}

INLINE void fixed_atomic_add(GLOBAL i64* to, u32 vector, fixed x) {
  i64 each[VECTOR];
  vstore16(x, 0, each);
  for (u32 lane = 0; lane < VECTOR; ++lane) atomic_add_i64(to + vector * VECTOR + lane, each[lane]);
}

#else

typedef struct {
  i64 lane[4];
} fixed;

#define FOR_FOUR(i) \
  UNROLL            \
  for (u32 i = 0; i < 4; ++i)

INLINE fixed fixed_zero(void) {
  const fixed zero = {{0, 0, 0, 0}};
  return zero;
}

INLINE fixed fixed_add(fixed a, fixed b) {
  FOR_FOUR(i) a.lane[i] += b.lane[i];
  return a;
}

INLINE fixed fixed_of(lanes x) {
  const fixed whole = {{(i64)x.x, (i64)x.y, (i64)x.z, (i64)x.w}};
  return whole;
}

INLINE lanes fixed_to_lanes(fixed x) {
  return make_lanes((scalar)x.lane[0], (scalar)x.lane[1], (scalar)x.lane[2], (scalar)x.lane[3]);
}

// The four items' sums are interleaved, so that one instruction of theirs fills one 32-byte sector.
// `from` and `to` point at element i of vector 0, for item i of the four.
INLINE fixed fixed_load(GLOBAL const i64* from, u32 vector) {
  fixed x;
  FOR_FOUR(i) x.lane[i] = from[vector * VECTOR + 4 * i];
  return x;
}

INLINE void fixed_store(GLOBAL i64* to, u32 vector, fixed x) {
  FOR_FOUR(i) to[vector * VECTOR + 4 * i] = x.lane[i];
}

INLINE void fixed_atomic_add(GLOBAL i64* to, u32 vector, fixed x) {
  FOR_FOUR(i) atomic_add_i64(to + vector * VECTOR + 4 * i, x.lane[i]);
}

#endif
