// Counts into a large table, for any kernel that makes a histogram. All items of a group must call
// OPEN_TALLY and close_tally. The cpu shape gives each group a table of its own, `stride` after the last.
#pragma once
#include "primitives/stretch.cl"

#if SHAPE_CPU

typedef GLOBAL u32* Tally;
#define OPEN_TALLY(name, tables, stride) const Tally name = (tables) + (u64)group_index(0) * (stride)
#define add_to_tally(tally, bin) ++(tally)[bin]
#define close_tally(tally)

#else

// Atomics on a popular bin would queue up, so a group counts in local memory the first bins that it meets,
// which are mostly the popular ones. A bin may take either of two slots.
typedef struct {
  GLOBAL u32* table;
  LOCAL u32* bins;
  LOCAL u32* counts;
} Tally;

#define VACANT 0xffffffffU
#define OPEN_TALLY(name, tables, stride)                                    \
  LOCAL_ARRAY u32 slot_bins[TALLY_SLOTS + 1], slot_counts[TALLY_SLOTS + 1]; \
  const Tally name = {tables, slot_bins, slot_counts};                      \
  clear_slots(name)

INLINE void clear_slots(Tally tally) {
  for (u32 slot = ITEM; slot <= TALLY_SLOTS; slot += GROUP_SIZE) {
    tally.bins[slot] = VACANT;
    tally.counts[slot] = 0;
  }
  group_barrier();
}

INLINE bool add_to_slot(Tally tally, u32 slot, u32 bin) {
#if SHUFFLE_WIDTH
  // A slot changes once, so a plain look will do where such loads are known to be whole.
  u32 owner = ((volatile LOCAL u32*)tally.bins)[slot];
#else
  u32 owner = VACANT;
#endif
  if (owner == VACANT) owner = atomic_swap_if_u32(tally.bins + slot, VACANT, bin);
  if (owner != VACANT && owner != bin) return false;
  atomic_add_u32(tally.counts + slot, 1U);
  return true;
}

INLINE void add_to_tally(Tally tally, u32 bin) {
  const u32 slot = bin % TALLY_SLOTS;
  if (!add_to_slot(tally, slot, bin) && !add_to_slot(tally, slot + 1, bin))
    atomic_add_u32(tally.table + bin, 1U);
}

INLINE void close_tally(Tally tally) {
  group_barrier();
  for (u32 slot = ITEM; slot <= TALLY_SLOTS; slot += GROUP_SIZE) {
    if (tally.counts[slot] != 0) atomic_add_u32(tally.table + tally.bins[slot], tally.counts[slot]);
  }
}

#endif
