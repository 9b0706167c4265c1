// A sum that several segments, shards or devices add to: fixed point, and so the same in any order.
// Doubles have more digits than one integer keeps, so a second holds the next 32 bits, a row further on.
#pragma once

#include "common/fixed.cl"
#include "topics/layout.cl"

#define LIMBS (LANES_DOUBLE ? 2 : 1)
#define SUM_ROW (LIMBS * ROW)
#define FOR_LIMBS(l) \
  UNROLL             \
  for (u32 l = 0; l < LIMBS; ++l)

typedef struct {
  fixed limb[LIMBS];
} Sum;

INLINE Sum sum_zero(void) {
  Sum sum;
  FOR_LIMBS(l) sum.limb[l] = fixed_zero();
  return sum;
}

INLINE Sum sum_of(lanes x) {
  Sum sum;
  sum.limb[0] = fixed_of(x);
#if LANES_DOUBLE
  sum.limb[1] = fixed_of((x - fixed_to_lanes(sum.limb[0])) * lanes_of(0x1p32f));
#endif
  return sum;
}

INLINE Sum sum_add(Sum a, Sum b) {
  FOR_LIMBS(l) a.limb[l] = fixed_add(a.limb[l], b.limb[l]);
  return a;
}

INLINE Sum sum_load(GLOBAL const i64* from, u32 v) {
  Sum sum;
  FOR_LIMBS(l) sum.limb[l] = fixed_load(from + l * ROW, v);
  return sum;
}

INLINE void sum_store(GLOBAL i64* to, u32 v, Sum sum) {
  FOR_LIMBS(l) fixed_store(to + l * ROW, v, sum.limb[l]);
}

INLINE void sum_atomic_add(GLOBAL i64* to, u32 v, Sum sum) {
  FOR_LIMBS(l) fixed_atomic_add(to + l * ROW, v, sum.limb[l]);
}

INLINE lanes table_value(Sum sum, float from_fixed, lanes prior) {
  lanes units = fixed_to_lanes(sum.limb[0]);
#if LANES_DOUBLE
  units = fma(fixed_to_lanes(sum.limb[1]), lanes_of(0x1p-32f), units);
#endif
  return fma(units, lanes_of(from_fixed), prior);
}
