// Warp operations in PTX, which NVIDIA's OpenCL accepts too. Every item of the warp must take part.
#pragma once

#define warp_barrier() INLINE_PTX("bar.warp.sync -1;" ::: "memory")

INLINE float shuffle_xor(float x, u32 mask) {
  float y;
  INLINE_PTX("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(y) : "f"(x), "r"(mask));
  return y;
}

#if LANES_DOUBLE
INLINE double shuffle_xor_double(double x, u32 mask) {
  double y;
  INLINE_PTX(
      "{ .reg .b32 low, high; mov.b64 {low, high}, %1;"
      "  shfl.sync.bfly.b32 low, low, %2, 31, -1; shfl.sync.bfly.b32 high, high, %2, 31, -1;"
      "  mov.b64 %0, {low, high}; }"
      : "=d"(y)
      : "d"(x), "r"(mask));
  return y;
}
#endif

// The value of item `from` in this item's quad, an aligned run of four items.
INLINE float shuffle_in_four(float x, u32 from) {
  float y;
  INLINE_PTX("shfl.sync.idx.b32 %0, %1, %2, 0x1c1f, -1;" : "=f"(y) : "f"(x), "r"(from));
  return y;
}

// The first `distance` items get their own value.
INLINE u32 shuffle_up(u32 x, u32 distance) {
  u32 y;
  INLINE_PTX("shfl.sync.up.b32 %0, %1, %2, 0, -1;" : "=r"(y) : "r"(x), "r"(distance));
  return y;
}

// A ballot of the items whose `x` equals this item's in `bit`. Written in C, it compiles to twice the work.
INLINE u32 warp_agreement(u32 x, u32 bit) {
  u32 items;
  INLINE_PTX(
      "{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
      "  vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
      : "=r"(items)
      : "r"(x), "r"(bit));
  return items;
}

// These give every item the result.
#if HAS_WARP_REDUCE
INLINE u32 warp_max(u32 x) {
  INLINE_PTX("redux.sync.max.u32 %0, %0, -1;" : "+r"(x));
  return x;
}

INLINE u32 warp_sum(u32 x) {
  INLINE_PTX("redux.sync.add.u32 %0, %0, -1;" : "+r"(x));
  return x;
}
#else
INLINE u32 warp_max(u32 x) {
  UNROLL
  for (u32 mask = 1; mask < SHUFFLE_WIDTH; mask *= 2)
    x = max(x, (u32)bits_of(shuffle_xor(from_bits(x), mask)));
  return x;
}

INLINE u32 warp_sum(u32 x) {
  UNROLL
  for (u32 mask = 1; mask < SHUFFLE_WIDTH; mask *= 2) x += (u32)bits_of(shuffle_xor(from_bits(x), mask));
  return x;
}
#endif
