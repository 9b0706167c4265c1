// Each group finds the best `wanted` of its chunk: the largest, and of equals the one with the lower index.
// A second launch, of one group, picks among the groups' results.
// Grid:    1-D, a group per chunk, which is a multiple of TOP_CAPACITY / 2.
// Owner:   group g writes the g-th `wanted` results, padded with ones that lose to any element.
// Repeats: entries arrive in any order, but no two are equal, so sorting them has one outcome.
#include "primitives/chunk.cl"
#include "primitives/element.cl"

#define NO_INDEX 0xffffffffU

INLINE bool beats(element value, u32 index, element other_value, u32 other_index) {
  return (value > other_value) | ((value == other_value) & (index < other_index));
}

// Each defines find_best, which leaves the best elements from `first` to `end` sorted in the two `held_` arrays.
#if SHAPE_CPU
#include "primitives/top_k_cpu.cl"
#else
#include "primitives/top_k_gpu.cl"
#endif

// Without `indices`, an element's index is its place. `wanted` is at most TOP_CAPACITY / 4.
KERNEL_OF_GROUP(GROUP_SIZE)
top_k(u32 count, u32 chunk, GLOBAL const element* RESTRICT values, GLOBAL const u32* RESTRICT indices,
      u32 wanted, GLOBAL element* RESTRICT best_values, GLOBAL u32* RESTRICT best_indices) {
  LOCAL_ARRAY element held_values[TOP_CAPACITY];
  LOCAL_ARRAY u32 held_indices[TOP_CAPACITY];
  LOCAL_ARRAY u32 filled;
  find_best(values, indices, CHUNK_FIRST, CHUNK_END, wanted, held_values, held_indices, &filled);
  for (u32 rank = ITEM; rank < wanted; rank += GROUP_SIZE) {
    best_values[group_index(0) * wanted + rank] = from_order(held_values[rank]);
    best_indices[group_index(0) * wanted + rank] = held_indices[rank];
  }
}
