// Each group finds the best `wanted` of its stretch: the largest, and of equals the one with the lower index.
// A second launch, of one group, picks among the groups' results.
// Grid:    1-D, a group per stretch, which is a multiple of TOP_ROOM / 2.
// Owner:   group g writes the g-th `wanted` results, padded with ones that lose to any element.
// Repeats: entries arrive in any order, but no two are equal, so sorting them has one outcome.
#include "primitives/element.cl"
#include "primitives/stretch.cl"

#define NO_INDEX 0xffffffffU

INLINE bool beats(element value, u32 index, element other_value, u32 other_index) {
  return (value > other_value) | ((value == other_value) & (index < other_index));
}

// Each has find_best, which leaves the best of the elements from `first` to `end` in order at the start of `held_`.
#if SHAPE_CPU
#include "primitives/top_k_cpu.cl"
#else
#include "primitives/top_k_gpu.cl"
#endif

// Without `indices`, an element's index is its place. `wanted` is at most TOP_ROOM / 4.
KERNEL_OF_GROUP(GROUP_SIZE)
top_k(u32 count, u32 stretch, GLOBAL const element* RESTRICT values, GLOBAL const u32* RESTRICT indices,
      u32 wanted, GLOBAL element* RESTRICT best_values, GLOBAL u32* RESTRICT best_indices) {
  LOCAL_ARRAY element held_values[TOP_ROOM];
  LOCAL_ARRAY u32 held_indices[TOP_ROOM];
  LOCAL_ARRAY u32 arrivals;
  find_best(values, indices, STRETCH_FIRST, STRETCH_END, wanted, held_values, held_indices, &arrivals);
  for (u32 rank = ITEM; rank < wanted; rank += GROUP_SIZE) {
    best_values[group_index(0) * wanted + rank] = from_order(held_values[rank]);
    best_indices[group_index(0) * wanted + rank] = held_indices[rank];
  }
}
