// A scan across the items of one group. Define the type Sum, identity() and an associative join() first.
#pragma once
#include "prelude/sub_group.cl"
#include "primitives/chunk.cl"

#if SHAPE_CPU

#define GROUP_SCAN_SCRATCH 1

INLINE Sum group_scan(Sum own, Sum* total, LOCAL Sum* scratch) {
  *total = own;
  return identity();
}

#else

// More than 16 sub-groups' totals lie in rows, which one item each scans. An odd length avoids bank conflicts.
#define SCAN_ROW ((SUB_GROUPS + 15) / 16 | 1)
#define SCAN_ROWS ((SUB_GROUPS + SCAN_ROW - 1) / SCAN_ROW)
#define ROW_TOTALS (SCAN_ROW > 1 ? SUB_GROUPS : 0)
#define GROUP_SCAN_SCRATCH (ROW_TOTALS + SCAN_ROWS)

// Returns the join of the items before this one, and sets `total` to that of all.
INLINE Sum group_scan(Sum own, Sum* total, LOCAL Sum* scratch) {
  UNROLL
  for (u32 distance = 1; distance < SUB_GROUP_ITEMS; distance *= 2) {
    Sum below = own;
    SHUFFLE_WORDS(shuffle_up, Sum, below, distance)
    if (index_in_sub_group() >= distance) own = join(below, own);
  }
  if (index_in_sub_group() == SUB_GROUP_ITEMS - 1) scratch[sub_group_index()] = own;
  SHUFFLE_WORDS(shuffle_up, Sum, own, 1)
  group_barrier();
#if SCAN_ROW > 1
  if (ITEM < SCAN_ROWS) {
    Sum running = identity();
    for (u32 i = 0, at = ITEM * SCAN_ROW; i < SCAN_ROW; ++i, ++at) {
      if (at >= SUB_GROUPS) continue;
      const Sum next = join(running, scratch[at]);
      scratch[at] = running;
      running = next;
    }
    scratch[ROW_TOTALS + ITEM] = running;
  }
  group_barrier();
#endif
  Sum before = identity(), all = identity();
  for (u32 row = 0; row < SCAN_ROWS; ++row) {
    if (row == sub_group_index() / SCAN_ROW) before = all;
    all = join(all, scratch[ROW_TOTALS + row]);
  }
  if (SCAN_ROW > 1) before = join(before, scratch[sub_group_index()]);
  group_barrier();
  *total = all;
  return index_in_sub_group() == 0 ? before : join(before, own);
}

#endif
