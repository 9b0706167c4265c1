// A privatised histogram, for any kernel that counts into a large table. All items of a group must call
// OPEN_HISTOGRAM and close_histogram. The cpu shape gives each group a table of its own, `stride` after the last.
#pragma once
#include "primitives/chunk.cl"

#if SHAPE_CPU

typedef GLOBAL u32* Histogram;
#define OPEN_HISTOGRAM(name, tables, stride) const Histogram name = (tables) + (u64)group_index(0) * (stride)
#define add_to_histogram(histogram, bin) ++(histogram)[bin]
#define close_histogram(histogram)

#else

// Global atomics on a popular bin would contend, so a group counts in local memory the first bins that it meets,
// which are mostly the popular ones. A bin may take either of two slots.
typedef struct {
  GLOBAL u32* table;
  LOCAL u32* bins;
  LOCAL u32* counts;
} Histogram;

#define VACANT 0xffffffffU
#define OPEN_HISTOGRAM(name, tables, stride)                                        \
  LOCAL_ARRAY u32 slot_bins[HISTOGRAM_SLOTS + 1], slot_counts[HISTOGRAM_SLOTS + 1]; \
  const Histogram name = {tables, slot_bins, slot_counts};                          \
  clear_slots(name)

INLINE void clear_slots(Histogram histogram) {
  for (u32 slot = ITEM; slot <= HISTOGRAM_SLOTS; slot += GROUP_SIZE) {
    histogram.bins[slot] = VACANT;
    histogram.counts[slot] = 0;
  }
  group_barrier();
}

INLINE bool add_to_slot(Histogram histogram, u32 slot, u32 bin) {
#if LOADS_WHOLE_WORDS
  // A slot's owner is set only once, so a plain load suffices on devices where it cannot tear.
  u32 owner = ((volatile LOCAL u32*)histogram.bins)[slot];
#else
  u32 owner = VACANT;
#endif
  if (owner == VACANT) owner = atomic_swap_if_u32(histogram.bins + slot, VACANT, bin);
  if (owner != VACANT && owner != bin) return false;
  atomic_add_u32(histogram.counts + slot, 1U);
  return true;
}

INLINE void add_to_histogram(Histogram histogram, u32 bin) {
  const u32 slot = bin % HISTOGRAM_SLOTS;
  if (!add_to_slot(histogram, slot, bin) && !add_to_slot(histogram, slot + 1, bin))
    atomic_add_u32(histogram.table + bin, 1U);
}

INLINE void close_histogram(Histogram histogram) {
  group_barrier();
  for (u32 slot = ITEM; slot <= HISTOGRAM_SLOTS; slot += GROUP_SIZE) {
    if (histogram.counts[slot] != 0)
      atomic_add_u32(histogram.table + histogram.bins[slot], histogram.counts[slot]);
  }
}

#endif
