// A scan across the items of one group. Define the type Sum, identity() and an associative join() first.
#pragma once
#include "primitives/chunk.cl"

#if SHAPE_CPU

#define GROUP_SCAN_SCRATCH 1

INLINE Sum group_scan(Sum own, Sum* total, LOCAL Sum* scratch) {
  *total = own;
  return identity();
}

#elif SHUFFLE_WIDTH

#define GROUP_SCAN_SCRATCH (GROUP_SIZE / SHUFFLE_WIDTH)

INLINE Sum shuffle_sum_up(Sum sum, u32 distance) {
  union {
    Sum sum;
    u32 words[sizeof(Sum) / 4];
  } both;
  both.sum = sum;
  UNROLL
  for (u32 word = 0; word < sizeof(Sum) / 4; ++word)
    both.words[word] = shuffle_up(both.words[word], distance);
  return both.sum;
}

// Returns the join of the items before this one, and sets `total` to that of all.
INLINE Sum group_scan(Sum own, Sum* total, LOCAL Sum* scratch) {
  const u32 lane = ITEM % SHUFFLE_WIDTH, warp = ITEM / SHUFFLE_WIDTH;
  UNROLL
  for (u32 distance = 1; distance < SHUFFLE_WIDTH; distance *= 2) {
    const Sum below = shuffle_sum_up(own, distance);
    if (lane >= distance) own = join(below, own);
  }
  if (lane == SHUFFLE_WIDTH - 1) scratch[warp] = own;
  const Sum in_warp = shuffle_sum_up(own, 1);
  group_barrier();
  Sum before = identity();
  *total = identity();
  UNROLL
  for (u32 other = 0; other < GROUP_SCAN_SCRATCH; ++other) {
    if (other == warp) before = *total;
    *total = join(*total, scratch[other]);
  }
  group_barrier();
  return lane == 0 ? before : join(before, in_warp);
}

#else

// The items lie in 16 rows. One item scans each row, and then every item joins the rows above its own.
#define ROW_LENGTH (GROUP_SIZE / 16)
#define GROUP_SCAN_SCRATCH (GROUP_SIZE + 16)

INLINE Sum group_scan(Sum own, Sum* total, LOCAL Sum* scratch) {
  scratch[ITEM] = own;
  group_barrier();
  if (ITEM < 16) {
    Sum running = identity();
    for (u32 at = ITEM * ROW_LENGTH; at < (ITEM + 1) * ROW_LENGTH; ++at) {
      const Sum next = join(running, scratch[at]);
      scratch[at] = running;
      running = next;
    }
    scratch[GROUP_SIZE + ITEM] = running;
  }
  group_barrier();
  Sum before = identity(), all = identity();
  for (u32 row = 0; row < 16; ++row) {
    if (row == ITEM / ROW_LENGTH) before = join(all, scratch[ITEM]);
    all = join(all, scratch[GROUP_SIZE + row]);
  }
  group_barrier();
  *total = all;
  return before;
}

#endif
