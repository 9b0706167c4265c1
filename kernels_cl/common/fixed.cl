// 64-bit fixed point for `lanes`. Integer sums are the same in any order, so many items may add to one.
// The caller scales by a power of two that keeps every sum below 2^62.
// In memory, lane 4i + j of a vector is sum 4j + i. That suits the gpu shape, and the cpu shape follows it, so that
// the sums of any two devices can be added.
#pragma once

#include "common/lanes.cl"

// The reciprocal of such a scale.
INLINE float inverse_scale(float power_of_two) {
  return from_bits(0x7F000000 - bits_of(power_of_two));
}

#if SHAPE_CPU

// Most CPUs can convert a vector of floats only to 32-bit integers.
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

typedef Long4 fixed;
#define fixed_zero() long4_of(0, 0, 0, 0)

INLINE fixed fixed_add(fixed a, fixed b) {
  return long4_of(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
}

INLINE fixed fixed_of(lanes x) {
  return long4_of((i64)x.x, (i64)x.y, (i64)x.z, (i64)x.w);
}

INLINE lanes fixed_to_lanes(fixed x) {
  return make_lanes((scalar)x.x, (scalar)x.y, (scalar)x.z, (scalar)x.w);
}

// The four items' sums are interleaved, so that each access coalesces into one 32-byte sector.
// `from` and `to` point at element i of vector 0, for item i of the four.
INLINE fixed fixed_load(GLOBAL const i64* from, u32 vector) {
  from += vector * VECTOR;
  return long4_of(from[0], from[4], from[8], from[12]);
}

INLINE void fixed_store(GLOBAL i64* to, u32 vector, fixed x) {
  to += vector * VECTOR;
  to[0] = x.x;
  to[4] = x.y;
  to[8] = x.z;
  to[12] = x.w;
}

INLINE void fixed_atomic_add(GLOBAL i64* to, u32 vector, fixed x) {
  to += vector * VECTOR;
  atomic_add_i64(to, x.x);
  atomic_add_i64(to + 4, x.y);
  atomic_add_i64(to + 8, x.z);
  atomic_add_i64(to + 12, x.w);
}

#endif
