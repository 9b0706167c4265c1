// How the primitives divide an array: group g takes the g-th contiguous chunk, and its items stride through it.
// The cpu shape has groups of one item, which thus runs one long loop and needs no barrier or atomic.
#pragma once
#include "prelude/prelude.cl"

// For kernels with the parameters `count` and `chunk`.
#define CHUNK_FIRST min(group_index(0) * chunk, count)
#define CHUNK_END min(group_index(0) * chunk + chunk, count)
#define FOR_EACH_IN_CHUNK(index) \
  for (u32 index = CHUNK_FIRST + ITEM, end_ = CHUNK_END; index < end_; index += GROUP_SIZE)

#if SHAPE_CPU
#define ITEM 0U
#define sync_items()
#define local_increment(counter) ((*(counter))++)
#else
#define ITEM item_index(0)
#define sync_items() group_barrier()
#define local_increment(counter) atomic_add_u32(counter, 1U)
#endif
