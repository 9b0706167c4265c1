// Ranks the keys of one group by a digit, stably. Define DIGIT_BITS and KEYS_PER_ITEM first.
// The keys are warp-striped, as in CUB: each stripe of STRIPE items has its own run of keys, in rows of one for each item.
#pragma once
#include "group/sum.cl"

#define DIGITS (1 << DIGIT_BITS)
#define DIGITS_PER_ITEM ((DIGITS + GROUP_SIZE - 1) / GROUP_SIZE)

// A stripe has a counter for each digit, so narrower ones would take too much local memory.
#define RANKS_BY_BALLOTS (HAS_BALLOT && SUB_GROUP_ITEMS >= 16)
#if RANKS_BY_BALLOTS
#define STRIPE SUB_GROUP_ITEMS
typedef u16 Counter;
#else
#define STRIPE 16
typedef u32 Counter;
#endif
#define STRIPES (GROUP_SIZE / STRIPE)
#define RANK_COUNTERS (STRIPES * DIGITS)
#define first_striped_key() (ITEM / STRIPE * STRIPE * KEYS_PER_ITEM + ITEM % STRIPE)

#if SUB_GROUP_ITEMS >= STRIPE
#define stripe_sync() sub_group_sync()
#else
#define stripe_sync() group_barrier()
#endif

// PoCL takes minutes over so many unrolled barriers.
#if NAMED_CPU
#define EACH_ROW NO_UNROLL
#else
#define EACH_ROW UNROLL
#endif

// Sets each rank to how many of the stripe's earlier keys have that digit. The low halves of the stripe's `counters`
// go from 0 to its number of keys with each digit.
#if RANKS_BY_BALLOTS
INLINE void rank_in_stripe(const u32* digits, u32* ranks, LOCAL Counter* counters) {
  const ItemMask own = (ItemMask)1 << ITEM % STRIPE;
  EACH_ROW
  for (u32 row = 0; row < KEYS_PER_ITEM; ++row) {
    ItemMask peers = ~(ItemMask)0;
    UNROLL
    for (u32 bit = 0; bit < DIGIT_BITS; ++bit) peers &= sub_group_agreement(digits[row], 1U << bit);
    ranks[row] = counters[digits[row]] + count_items(peers & (own - 1));
    stripe_sync();
    if (peers >> 1 < own) counters[digits[row]] = ranks[row] + 1;  // The last item with this digit.
    stripe_sync();
  }
}
#else
// A key adds 1 to its counter, and its item's bit to the high half, which may overflow. What that half gains over a
// row is thus the mask of the items with this digit, in whatever order the atomics ran.
INLINE void rank_in_stripe(const u32* digits, u32* ranks, LOCAL Counter* counters) {
  const u32 own = 0x10000U << ITEM % STRIPE;
  u32 before = 0;
  EACH_ROW
  for (u32 row = 0; row < KEYS_PER_ITEM; ++row) {
    atomic_add_u32(counters + digits[row], own + 1);
    stripe_sync();
    ranks[row] = (before & 0xffff) + count_ones((counters[digits[row]] - before) & (own - 0x10000));
    if (row + 1 < KEYS_PER_ITEM) before = counters[digits[row + 1]];
    stripe_sync();
  }
}
#endif

// Sets places[row] to where the item's key of that row goes in sorted order. The item also learns how many keys have
// each of the DIGITS_PER_ITEM digits from ITEM * DIGITS_PER_ITEM on, and `first`, the place where the first of them start.
// `counters` has RANK_COUNTERS, and is free again on return; `scratch` is group_scan's.
INLINE void group_rank(const u32* digits, u32* places, u32* totals, u32* first, LOCAL Counter* counters,
                       LOCAL u32* scratch) {
  LOCAL Counter* const of_stripe = counters + ITEM / STRIPE * DIGITS;
  UNROLL
  for (u32 digit = 0; digit < DIGITS; digit += STRIPE) of_stripe[digit + ITEM % STRIPE] = 0;
  stripe_sync();
  rank_in_stripe(digits, places, of_stripe);
  group_barrier();

  u32 own = 0, all;
  UNROLL
  for (u32 j = 0; j < DIGITS_PER_ITEM; ++j) {
    const u32 digit = ITEM * DIGITS_PER_ITEM + j;
    totals[j] = 0;
    if (digit >= DIGITS) continue;
    UNROLL
    for (u32 stripe = 0; stripe < STRIPES; ++stripe) totals[j] += counters[stripe * DIGITS + digit] & 0xffff;
    own += totals[j];
  }
  u32 place = *first = group_scan(own, &all, scratch);
  // Each counter becomes the place of the stripe's first key with that digit.
  UNROLL
  for (u32 j = 0; j < DIGITS_PER_ITEM; ++j) {
    const u32 digit = ITEM * DIGITS_PER_ITEM + j;
    if (digit >= DIGITS) continue;
    UNROLL
    for (u32 stripe = 0; stripe < STRIPES; ++stripe) {
      const u32 count = counters[stripe * DIGITS + digit] & 0xffff;
      counters[stripe * DIGITS + digit] = place;
      place += count;
    }
  }
  group_barrier();
  UNROLL
  for (u32 row = 0; row < KEYS_PER_ITEM; ++row) places[row] += of_stripe[digits[row]];
  group_barrier();
}
