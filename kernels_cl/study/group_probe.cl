// Needs more registers than any GPU gives an item, so no kernel allows a smaller group than this one does.
// The build defines GROUP_SIZE.
#include "prelude/prelude.cl"

#define HELD 288

// Grid:    one group.
KERNEL_OF_GROUP(GROUP_SIZE) probe_group_size(u32 steps, GLOBAL u32* results) {
  LOCAL_ARRAY u32 totals[GROUP_SIZE];
  u32 held[HELD];
  UNROLL
  for (u32 at = 0; at < HELD; ++at) held[at] = item_index(0) + at;
  NO_UNROLL
  for (u32 step = 0; step < steps; ++step) {
    UNROLL
    for (u32 at = 0; at < HELD; ++at) held[at] += held[(at + 1) % HELD];
  }
  // Some drivers lower the limit only for a kernel that has a barrier.
  totals[item_index(0)] = held[0];
  group_barrier();
  results[item_index(0)] = totals[GROUP_SIZE - 1 - item_index(0)];
}
