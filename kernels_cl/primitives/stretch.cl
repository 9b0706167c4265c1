// How the primitives share out an array: group g takes the g-th stretch, and its items take turns in it.
// The cpu shape has groups of one item, which thus runs one long loop and needs no barrier or atomic.
#pragma once
#include "prelude/prelude.cl"

// For kernels with the parameters `count` and `stretch`.
#define STRETCH_FIRST min(group_index(0) * stretch, count)
#define STRETCH_END min(group_index(0) * stretch + stretch, count)
#define FOR_EACH_IN_STRETCH(index) \
  for (u32 index = STRETCH_FIRST + ITEM, end_ = STRETCH_END; index < end_; index += GROUP_SIZE)

#if SHAPE_CPU
#define ITEM 0U
#define sync_items()
#define local_increment(counter) ((*(counter))++)
#else
#define ITEM item_index(0)
#define sync_items() group_barrier()
#define local_increment(counter) atomic_add_u32(counter, 1U)
#endif
