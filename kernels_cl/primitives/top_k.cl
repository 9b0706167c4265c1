// Each group finds the best `wanted` of its stretch: the largest, and of equals the one with the lower index.
// It holds on to whatever beats the worst of the best so far, and sorts what it holds when that is a lot.
// A second launch, of one group, picks among the groups' results.
// Grid:    1-D, a group per stretch, which is a multiple of TILE.
// Owner:   group g writes the g-th `wanted` results, padded with ones that lose to any element.
// Repeats: entries arrive in any order, but no two are equal, so sorting them has one outcome.
#include "primitives/element.cl"
#include "primitives/stretch.cl"

#define NO_INDEX 0xffffffffU
#define TILE (TOP_ROOM / 2)

INLINE bool beats(element value, u32 index, element other_value, u32 other_index) {
  return (value > other_value) | ((value == other_value) & (index < other_index));
}

// A bitonic sort, best first, of at least `least` entries. Those from `held` on become padding.
INLINE void sort_held(LOCAL element* values, LOCAL u32* indices, u32 held, u32 least) {
  const u32 size = 1U << (32 - leading_zeros(max(max(held, least), 2U) - 1));
  for (u32 at = held + ITEM; at < size; at += GROUP_SIZE) values[at] = 0, indices[at] = NO_INDEX;
  sync_items();
  for (u32 span = 2, gap = 1; span <= size; span <<= gap == 1, gap = gap == 1 ? span / 2 : gap / 2) {
    for (u32 pair = ITEM; pair < size / 2; pair += GROUP_SIZE) {
      const u32 a = 2 * pair - (pair & (gap - 1)), b = a + gap;
      const element value_a = values[a], value_b = values[b];
      const u32 index_a = indices[a], index_b = indices[b];
      const u32 swap = beats(value_b, index_b, value_a, index_a) == ((a & span) == 0) ? gap : 0;
      values[a + swap] = value_a, indices[a + swap] = index_a;
      values[b - swap] = value_b, indices[b - swap] = index_b;
    }
    sync_items();
  }
}

// Without `indices`, an element's index is its place. `wanted` is at most TOP_ROOM / 4.
KERNEL_OF_GROUP(GROUP_SIZE)
top_k(u32 count, u32 stretch, GLOBAL const element* RESTRICT values, GLOBAL const u32* RESTRICT indices,
      u32 wanted, GLOBAL element* RESTRICT best_values, GLOBAL u32* RESTRICT best_indices) {
  LOCAL_ARRAY element held_values[TOP_ROOM];
  LOCAL_ARRAY u32 held_indices[TOP_ROOM];
  LOCAL_ARRAY u32 arrivals;
  const u32 end = STRETCH_END;
  element bar = 0;
  u32 bar_index = NO_INDEX;
#if !SHAPE_CPU
  // The items' largest elements give a high bar from the start, after which few items have anything to add.
  element peak = 0;
  FOR_EACH_IN_STRETCH(at) peak = max(peak, to_order(values[at]));
  held_values[ITEM] = peak, held_indices[ITEM] = ITEM;
  sort_held(held_values, held_indices, GROUP_SIZE, wanted);
  bar = held_values[wanted - (wanted != 0)];
#endif
  if (ITEM == 0) arrivals = 0;
  sync_items();

  for (u32 tile = STRETCH_FIRST;;) {
    for (u32 held = 0; tile < end && held <= TOP_ROOM / 4; tile += TILE) {
      const u32 size = min(end - tile, (u32)TILE);
#if SHAPE_CPU
      element peak = 0;
      for (u64 at = 0; at < size; ++at) peak = max(peak, to_order(values[tile + at]));
#endif
      if (peak > bar || (peak == bar && (indices || tile < bar_index))) {
        for (u32 at = tile + ITEM; at < tile + size; at += GROUP_SIZE) {
          const element value = to_order(values[at]);
          const u32 index = indices ? indices[at] : at;
          if (!beats(value, index, bar, bar_index)) continue;
          const u32 slot = local_increment(&arrivals);
          held_values[slot] = value, held_indices[slot] = index;
        }
      }
      sync_items();
      held = arrivals;
      sync_items();
    }
    sort_held(held_values, held_indices, arrivals, wanted);
    if (tile >= end) break;
    bar = held_values[wanted - 1], bar_index = held_indices[wanted - 1];
    if (ITEM == 0) arrivals = wanted;
    sync_items();
  }

  for (u32 rank = ITEM; rank < wanted; rank += GROUP_SIZE) {
    best_values[group_index(0) * wanted + rank] = from_order(held_values[rank]);
    best_indices[group_index(0) * wanted + rank] = held_indices[rank];
  }
}
