// A group sorts a tile by its digit in local memory, so that it writes runs of neighbours and not single keys.
// A warp here is 32 items, on any device. It ranks KEYS_PER_ITEM rows of 32 neighbouring keys, in order.
#pragma once
#include "group/sum.cl"

#define DIGITS (1 << DIGIT_BITS)
#define WARPS (GROUP_SIZE / 32)
#define TILE (GROUP_SIZE * KEYS_PER_ITEM)
#define DIGITS_PER_ITEM ((DIGITS + GROUP_SIZE - 1) / GROUP_SIZE)

#if SHUFFLE_WIDTH == 32
#define sync_warp() warp_barrier()
#define EACH_ROW UNROLL
#else
#define sync_warp() group_barrier()
#define EACH_ROW NO_UNROLL
#endif

COUNT_KERNEL {
  LOCAL_ARRAY u32 seen[DIGITS];
  for (u32 digit = ITEM; digit < DIGITS; digit += GROUP_SIZE) seen[digit] = 0;
  group_barrier();
  // The last chunks go first, so that the scatter finds its first ones in the cache.
  const u32 group = group_count(0) - 1 - group_index(0);
  const u32 end = min(group * chunk + chunk, count);
  for (u32 at = group * chunk + 4 * ITEM; at < end; at += 16 * GROUP_SIZE) {
    Four fours[4];
    UNROLL
    for (u32 row = 0; row < 4; ++row) fours[row] = load_four(keys, at + row * 4 * GROUP_SIZE, end, 0);
    UNROLL
    for (u32 j = 0; j < 16; ++j) {
      if (at + j / 4 * 4 * GROUP_SIZE + j % 4 < end) local_increment(seen + DIGIT(fours[j / 4].at[j % 4]));
    }
  }
  group_barrier();
  for (u32 digit = ITEM; digit <= mask; digit += GROUP_SIZE)
    counts[digit * group_count(0) + group] = seen[digit];
}

// Returns how many of the warp's earlier keys have this digit, and counts this row in `seen`.
INLINE u32 rank_in_warp(u32 digit, LOCAL u16* seen, LOCAL u32* lane_masks) {
  const u32 own = 1U << ITEM % 32;
#if BALLOTS
  u32 peers = ~0U;
  UNROLL
  for (u32 bit = 0; bit < DIGIT_BITS; ++bit) peers &= warp_agreement(digit, 1U << bit);
#else
  atomic_or_u32(lane_masks + digit, own);
  sync_warp();
  const u32 peers = lane_masks[digit];
#endif
  const u32 rank = seen[digit] + count_ones(peers & (own - 1));
  sync_warp();
  if (peers >> 1 < own) {  // The highest lane with this digit.
    seen[digit] = rank + 1;
    if (!BALLOTS) lane_masks[digit] = 0;
  }
  sync_warp();
  return rank;
}

// Turns each warp's counts into where its keys go in the tile, and sets `moves` to how far each digit's run
// lies from its place in the output. `next` is where this item's digits go on in the output.
INLINE void place_digits(LOCAL u16* seen, LOCAL u32* moves, u32* next, LOCAL u32* scratch) {
  u32 totals[DIGITS_PER_ITEM], own = 0, all;
  UNROLL
  for (u32 j = 0; j < DIGITS_PER_ITEM; ++j) {
    const u32 digit = ITEM * DIGITS_PER_ITEM + j;
    totals[j] = 0;
    if (digit >= DIGITS) continue;
    UNROLL
    for (u32 warp = 0; warp < WARPS; ++warp) totals[j] += seen[warp * DIGITS + digit];
    own += totals[j];
  }
  u32 place = group_scan(own, &all, scratch);
  UNROLL
  for (u32 j = 0; j < DIGITS_PER_ITEM; ++j) {
    const u32 digit = ITEM * DIGITS_PER_ITEM + j;
    if (digit >= DIGITS) continue;
    moves[digit] = next[j] - place;
    next[j] += totals[j];
    UNROLL
    for (u32 warp = 0; warp < WARPS; ++warp) {
      const u32 of_warp = seen[warp * DIGITS + digit];
      seen[warp * DIGITS + digit] = place;
      place += of_warp;
    }
  }
}

typedef struct {
  union {
    u32 lane_masks[WARPS * DIGITS];
    element keys[TILE];
    payload values[TILE];
  } stage;
  u16 seen[WARPS * DIGITS];
  u32 moves[DIGITS];
  u32 scratch[GROUP_SCAN_SCRATCH];
} Shared;

#define HAS(at) (size == TILE || (at) < size)

// `keys` and `values` start at the tile, which has `size` of each.
INLINE void scatter_tile(u32 size, u32 shift, u32 mask, GLOBAL const u32* starts, GLOBAL const element* keys,
                         GLOBAL const payload* values, GLOBAL element* sorted_keys,
                         GLOBAL payload* sorted_values, LOCAL Shared* shared) {
  const u32 warp = ITEM / 32, own_first = warp * 32 * KEYS_PER_ITEM + ITEM % 32;
  LOCAL u16* const seen = shared->seen + warp * DIGITS;
  LOCAL u32* const lane_masks = shared->stage.lane_masks + warp * DIGITS;

  // Padding has the last digit, so it ends up behind every key.
  element own_keys[KEYS_PER_ITEM];
  UNROLL
  for (u32 row = 0; row < KEYS_PER_ITEM; ++row) {
    const u32 at = own_first + 32 * row;
    own_keys[row] = HAS(at) ? (keys + own_first)[32 * row] : from_order(ALL_BITS);
  }
  u32 next[DIGITS_PER_ITEM];
  UNROLL
  for (u32 j = 0; j < DIGITS_PER_ITEM; ++j) {
    const u32 digit = ITEM * DIGITS_PER_ITEM + j;
    next[j] = digit <= mask ? starts[digit * group_count(0) + group_index(0)] : 0;
  }
  UNROLL
  for (u32 digit = 0; digit < DIGITS; digit += 32) {
    seen[digit + ITEM % 32] = 0;
    if (!BALLOTS) lane_masks[digit + ITEM % 32] = 0;
  }
  sync_warp();

  u32 places[KEYS_PER_ITEM];
  EACH_ROW
  for (u32 row = 0; row < KEYS_PER_ITEM; ++row)
    places[row] = rank_in_warp(DIGIT(own_keys[row]), seen, lane_masks);
  group_barrier();
  place_digits(shared->seen, shared->moves, next, shared->scratch);
  group_barrier();
  UNROLL
  for (u32 row = 0; row < KEYS_PER_ITEM; ++row) {
    places[row] += seen[DIGIT(own_keys[row])];
    shared->stage.keys[places[row]] = own_keys[row];
  }

#if VALUE_BYTES
  payload own_values[KEYS_PER_ITEM];
  UNROLL
  for (u32 row = 0; row < KEYS_PER_ITEM; ++row)
    own_values[row] = HAS(own_first + 32 * row) ? (values + own_first)[32 * row] : 0;
#endif
  group_barrier();

  u32 digits[(KEYS_PER_ITEM + 3) / 4] = {0};  // A byte each, to spare registers.
  UNROLL
  for (u32 row = 0; row < KEYS_PER_ITEM; ++row) {
    const u32 at = row * GROUP_SIZE + ITEM;
    const element key = shared->stage.keys[at];
    digits[row / 4] |= DIGIT(key) << row % 4 * 8;
    if (HAS(at)) sorted_keys[shared->moves[DIGIT(key)] + at] = key;
  }

#if VALUE_BYTES
  group_barrier();
  UNROLL
  for (u32 row = 0; row < KEYS_PER_ITEM; ++row) shared->stage.values[places[row]] = own_values[row];
  group_barrier();
  UNROLL
  for (u32 row = 0; row < KEYS_PER_ITEM; ++row) {
    const u32 at = row * GROUP_SIZE + ITEM;
    if (HAS(at))
      sorted_values[shared->moves[digits[row / 4] >> row % 4 * 8 & 0xff] + at] = shared->stage.values[at];
  }
#endif
}

SCATTER_KERNEL {
  LOCAL_ARRAY Shared shared;
  const u32 first = CHUNK_FIRST, size = CHUNK_END - first;
  // The first call is inlined without range checks, for full tiles.
  if (SHUFFLE_WIDTH && size == TILE) {
    scatter_tile(TILE, shift, mask, starts, keys + first, values + first, sorted_keys, sorted_values,
                 &shared);
  } else {
    scatter_tile(size, shift, mask, starts, keys + first, values + first, sorted_keys, sorted_values,
                 &shared);
  }
}
