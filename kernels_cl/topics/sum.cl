// A sum that several segments, shards or devices add to: fixed point, and so the same in any order.
// Doubles have more digits than one integer keeps, so a second holds the next 32 bits, a row further on.
#pragma once

#include "common/fixed.cl"
#include "topics/layout.cl"

#if LANES_DOUBLE

#define SUM_ROW (2 * ROW)

typedef struct {
  fixed whole;
  fixed fraction;
} Sum;

INLINE Sum sum_zero(void) {
  const Sum sum = {fixed_zero(), fixed_zero()};
  return sum;
}

INLINE Sum sum_of(lanes x) {
  const fixed whole = fixed_of(x);
  const Sum sum = {whole, fixed_of((x - fixed_to_lanes(whole)) * lanes_of(0x1p32f))};
  return sum;
}

INLINE lanes sum_to_lanes(Sum sum) {
  return fma(fixed_to_lanes(sum.fraction), lanes_of(0x1p-32f), fixed_to_lanes(sum.whole));
}

INLINE Sum sum_add(Sum a, Sum b) {
  const Sum sum = {fixed_add(a.whole, b.whole), fixed_add(a.fraction, b.fraction)};
  return sum;
}

INLINE Sum sum_load(GLOBAL const i64* from, u32 v) {
  const Sum sum = {fixed_load(from, v), fixed_load(from + ROW, v)};
  return sum;
}

INLINE void sum_store(GLOBAL i64* to, u32 v, Sum sum) {
  fixed_store(to, v, sum.whole);
  fixed_store(to + ROW, v, sum.fraction);
}

INLINE void sum_atomic_add(GLOBAL i64* to, u32 v, Sum sum) {
  fixed_atomic_add(to, v, sum.whole);
  fixed_atomic_add(to + ROW, v, sum.fraction);
}

#else

// Not a struct of one, since Mesa 25 loses structs that an unrolled loop passes by value.
typedef fixed Sum;
#define SUM_ROW ROW
#define sum_zero fixed_zero
#define sum_of fixed_of
#define sum_to_lanes fixed_to_lanes
#define sum_add fixed_add
#define sum_load fixed_load
#define sum_store fixed_store
#define sum_atomic_add fixed_atomic_add

#endif

INLINE lanes table_value(Sum sum, float from_fixed, lanes prior) {
  return fma(sum_to_lanes(sum), lanes_of(from_fixed), prior);
}
