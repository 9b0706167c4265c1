// How a group works, in both shapes. In the cpu shape it is one item. In the gpu shape it is divided into logical warps
// of WINDOW items, one for each row of a window. A logical warp does not depend on the width of the hardware's.
#pragma once

#include "artmap/layout.cl"
#include "common/vector.cl"

#define INFINITE from_bits(0x7F800000)

#if SHAPE_CPU

#define WARP_ITEMS 1
// A constant, so that an OUTLINED function may use it.
#undef item_index
#define item_index(axis) 0u

// Bit i is set if the comparison holds in lane i.
INLINE u32 lanes_where(whole holds) {
  const int16 bits = holds & ((int16)1 << lane_numbers());
  const int8 eight = bits.lo | bits.hi;
  const int4 four = eight.lo | eight.hi;
  const int2 two = four.lo | four.hi;
  return two.x | two.y;
}

#define FOR_LANES_WHERE(lane, holds) \
  for (u32 left = lanes_where(holds), lane; left && (lane = 31 - leading_zeros(left), 1); left ^= 1u << lane)

INLINE i64 lanes_total(wide x) {
  const long8 eight = x.lo + x.hi;
  const long4 four = eight.lo + eight.hi;
  return (four.x + four.y) + (four.z + four.w);
}

INLINE float lanes_largest(real x) {
  const float8 eight = x.lo > x.hi ? x.lo : x.hi;
  const float4 four = eight.lo > eight.hi ? eight.lo : eight.hi;
  const float2 two = four.lo > four.hi ? four.lo : four.hi;
  return two.x > two.y ? two.x : two.y;
}

// One item needs no barrier and no atomic. They would only slow its compiler.
#define group_sync()
#define shared_add(sum, value) ((*(sum) += (value)) - (value))

#else

#define WARP_ITEMS WINDOW
#define lanes_where(holds) ((u32)(holds))
#define FOR_LANES_WHERE(lane, holds) for (u32 lane = (holds) ? 0 : 1; lane == 0; ++lane)
#define lanes_total(x) (x)
#define lanes_largest(x) (x)
#define group_sync() group_barrier_global()
// Fetch-and-add on a counter that only this group uses.
#define shared_add(sum, value) atomic_add_u32(sum, value)

#endif

#define WARPS (GROUP_SIZE / WARP_ITEMS)
#define warp_index() (item_index(0) / WARP_ITEMS)
#define index_in_warp() (item_index(0) % WARP_ITEMS)
// How many `real` an item needs for its rows of a window.
#define ROW_VECTORS (WINDOW / WARP_ITEMS / LANES)

// A group-stride loop. An item gets the same elements in every such loop.
#define FOR_OWN(index, count) \
  for (u32 index = item_index(0) * LANES; index < (count); index += GROUP_SIZE * LANES)

INLINE u32 least(u32 a, u32 b) {
  return a < b ? a : b;
}

INLINE real larger(real a, real b) {
  return a > b ? a : b;
}

// A compiler barrier for loads. NVIDIA's compiler saves registers by moving each load down to its use, and a group
// that runs alone then waits for the loads one by one.
#if PTX_ARCHITECTURE
#define issue_loads() \
  INLINE_PTX("{ .reg .b32 items; activemask.b32 items; bar.warp.sync items; }" ::: "memory")
#else
#define issue_loads()
#endif

// A key packs a score and an index, so that the largest key has the best score and then the lowest index. 0 is none.
// This maps floats to unsigned integers in the same order, as a radix sort does.
INLINE u32 ordered_bits(float score) {
  const u32 bits = (u32)bits_of(score);
  return bits >> 31 ? ~bits : bits | 0x80000000u;
}

INLINE float from_ordered_bits(u32 ordered) {
  return from_bits((i32)(ordered >> 31 ? ordered & 0x7FFFFFFFu : ~ordered));
}

INLINE u64 key_of(float score, u32 index) {
  return score > -INFINITE ? (u64)ordered_bits(score) << 32 | ~index : 0;
}

#define key_index(key) (~(u32)(key))
#define key_score(key) from_ordered_bits((u32)((key) >> 32))

INLINE u64 lanes_best_key(real scores, whole indices) {
  const float best = lanes_largest(scores);
#if SHAPE_CPU
  // Indices are below 2^24, and so exact as floats.
  return key_of(best, (u32)-lanes_largest(scores == best ? -convert_float16(indices) : (real)-INFINITE));
#else
  return key_of(best, indices);
#endif
}
