// The cpu shape of top_k: a min-heap of the k best. Most tiles have nothing above its root, and are skipped.
#pragma once

#define TILE 64

// Replaces the root by an entry, and sifts it down.
INLINE void replace_worst(LOCAL element* values, LOCAL u32* indices, u32 size, element value, u32 index) {
  u32 at = 0;
  for (u32 child = 1; child < size; at = child, child = 2 * at + 1) {
    child += child + 1 < size && beats(values[child], indices[child], values[child + 1], indices[child + 1]);
    if (!beats(value, index, values[child], indices[child])) break;
    values[at] = values[child], indices[at] = indices[child];
  }
  values[at] = value, indices[at] = index;
}

INLINE void find_best(GLOBAL const element* values, GLOBAL const u32* indices, u32 first, u32 end, u32 wanted,
                      LOCAL element* held_values, LOCAL u32* held_indices, LOCAL u32* unused) {
  for (u32 at = 0; at < wanted; ++at) held_values[at] = 0, held_indices[at] = NO_INDEX;
  for (u32 tile = first; tile < end; tile += TILE) {
    if (end - tile >= TILE && !indices && held_indices[0] != NO_INDEX) {
      // Later elements have higher indices, so one that only equals the root loses to it.
      element peak = 0;
      for (u64 at = 0; at < TILE; ++at) peak = max(peak, to_order(values[tile + at]));
      if (peak <= held_values[0]) continue;
    }
    for (u32 at = tile; at < min(tile + TILE, end); ++at) {
      const element value = to_order(values[at]);
      const u32 index = indices ? indices[at] : at;
      if (value >= held_values[0] && beats(value, index, held_values[0], held_indices[0]))
        replace_worst(held_values, held_indices, wanted, value, index);
    }
  }
  for (u32 size = wanted; size > 1; --size) {
    const element worst = held_values[0];
    const u32 worst_index = held_indices[0];
    replace_worst(held_values, held_indices, size - 1, held_values[size - 1], held_indices[size - 1]);
    held_values[size - 1] = worst, held_indices[size - 1] = worst_index;
  }
}
