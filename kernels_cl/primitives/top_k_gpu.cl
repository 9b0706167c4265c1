// The gpu shape of top_k: a group buffers the elements that beat its k-th best so far. When the buffer fills,
// it sorts them, keeps the best k and raises the cutoff.
#pragma once

#define TILE (TOP_CAPACITY / 2)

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

INLINE void find_best(GLOBAL const element* values, GLOBAL const u32* indices, u32 first, u32 end, u32 wanted,
                      LOCAL element* held_values, LOCAL u32* held_indices, LOCAL u32* filled) {
  // The items' maxima give a high first cutoff, so that few items have anything to add.
  element peak = 0;
  for (u32 at = first + ITEM; at < end; at += GROUP_SIZE) peak = max(peak, to_order(values[at]));
  held_values[ITEM] = peak, held_indices[ITEM] = ITEM;
  sort_held(held_values, held_indices, GROUP_SIZE, wanted);
  element cutoff = held_values[wanted - (wanted != 0)];
  u32 cutoff_index = NO_INDEX;
  if (ITEM == 0) *filled = 0;
  sync_items();

  for (u32 tile = first;;) {
    for (u32 held = 0; tile < end && held <= TOP_CAPACITY / 4; tile += TILE) {
      const u32 size = min(end - tile, (u32)TILE);
      if (peak > cutoff || (peak == cutoff && (indices || tile < cutoff_index))) {
        for (u32 at = tile + ITEM; at < tile + size; at += GROUP_SIZE) {
          const element value = to_order(values[at]);
          const u32 index = indices ? indices[at] : at;
          if (!beats(value, index, cutoff, cutoff_index)) continue;
          const u32 slot = local_increment(filled);
          held_values[slot] = value, held_indices[slot] = index;
        }
      }
      sync_items();
      held = *filled;
      sync_items();
    }
    sort_held(held_values, held_indices, *filled, wanted);
    if (tile >= end) break;
    cutoff = held_values[wanted - 1], cutoff_index = held_indices[wanted - 1];
    if (ITEM == 0) *filled = wanted;
    sync_items();
  }
}
