// The elements of an array, as raw bits. The build defines ELEMENT_BYTES, IS_SIGNED and IS_FLOAT.
#pragma once
#include "prelude/prelude.cl"

#if ELEMENT_BYTES == 8
typedef u64 element;
#else
typedef u32 element;
#endif

#define ELEMENT_BITS (8 * ELEMENT_BYTES)
#define SIGN_BIT ((element)IS_SIGNED << (ELEMENT_BITS - 1))
#define ALL_BITS (~(element)0)

// Maps an element to an unsigned integer that sorts in the same order.
INLINE element to_order(element x) {
  return IS_FLOAT && (x & SIGN_BIT) ? ~x : x ^ SIGN_BIT;
}

INLINE element from_order(element x) {
  return IS_FLOAT && !(x & SIGN_BIT) ? ~x : x ^ SIGN_BIT;
}

typedef struct {
  element at[4];
} Four;

// Elements `first` to `first` + 3, in wide loads, with `filler` from `end` on. `first` is a multiple of 4.
INLINE Four load_four(GLOBAL const element* array, u32 first, u32 end, element filler) {
  Four four;
  if (SHAPE_CPU) prefetch_line(array + first + 2048 / ELEMENT_BYTES);
  if (first + 4 > end) {
    UNROLL
    for (u32 j = 0; j < 4; ++j) four.at[j] = first + j < end ? array[first + j] : filler;
    return four;
  }
#if ELEMENT_BYTES == 8
  const u64x2 low = *(GLOBAL const u64x2*)(array + first), high = *(GLOBAL const u64x2*)(array + first + 2);
  four.at[0] = low.x, four.at[1] = low.y, four.at[2] = high.x, four.at[3] = high.y;
#else
  const u32x4 all = *(GLOBAL const u32x4*)(array + first);
  four.at[0] = all.x, four.at[1] = all.y, four.at[2] = all.z, four.at[3] = all.w;
#endif
  return four;
}

INLINE void store_four(GLOBAL element* array, u32 first, u32 end, Four four) {
  if (first + 4 > end) {
    UNROLL
    for (u32 j = 0; j < 4; ++j) {
      if (first + j < end) array[first + j] = four.at[j];
    }
    return;
  }
#if ELEMENT_BYTES == 8
  const u64x2 low = {four.at[0], four.at[1]}, high = {four.at[2], four.at[3]};
  *(GLOBAL u64x2*)(array + first) = low;
  *(GLOBAL u64x2*)(array + first + 2) = high;
#else
  const u32x4 all = {four.at[0], four.at[1], four.at[2], four.at[3]};
  *(GLOBAL u32x4*)(array + first) = all;
#endif
}
