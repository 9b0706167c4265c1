// A group sorts a tile by its digit in local memory, so that it writes runs of neighbours and not single keys.
#pragma once
#include "group/rank.cl"

#define TILE (GROUP_SIZE * KEYS_PER_ITEM)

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

typedef struct {
  union {
    Counter counters[RANK_COUNTERS];
    element keys[TILE];
    payload values[TILE];
  } stage;
  u32 moves[DIGITS];  // How far each digit's run in the tile lies from its place in the output.
  u32 scratch[GROUP_SCAN_SCRATCH];
} Shared;

#define HAS(at) (size == TILE || (at) < size)

// `keys` and `values` start at the tile, which has `size` of each.
INLINE void scatter_tile(u32 size, u32 shift, u32 mask, GLOBAL const u32* starts, GLOBAL const element* keys,
                         GLOBAL const payload* values, GLOBAL element* sorted_keys,
                         GLOBAL payload* sorted_values, LOCAL Shared* shared) {
  // Padding has the last digit, so it ends up behind every key.
  const u32 own_first = first_striped_key();
  element own_keys[KEYS_PER_ITEM];
  u32 own_digits[KEYS_PER_ITEM];
  UNROLL
  for (u32 row = 0; row < KEYS_PER_ITEM; ++row) {
    own_keys[row] = HAS(own_first + STRIPE * row) ? (keys + own_first)[STRIPE * row] : from_order(ALL_BITS);
    own_digits[row] = DIGIT(own_keys[row]);
  }
  u32 next[DIGITS_PER_ITEM];
  UNROLL
  for (u32 j = 0; j < DIGITS_PER_ITEM; ++j) {
    const u32 digit = ITEM * DIGITS_PER_ITEM + j;
    next[j] = digit <= mask ? starts[digit * group_count(0) + group_index(0)] : 0;
  }

  u32 places[KEYS_PER_ITEM], totals[DIGITS_PER_ITEM], place;
  group_rank(own_digits, places, totals, &place, shared->stage.counters, shared->scratch);
  UNROLL
  for (u32 j = 0; j < DIGITS_PER_ITEM; place += totals[j++]) {
    if (ITEM * DIGITS_PER_ITEM + j < DIGITS) shared->moves[ITEM * DIGITS_PER_ITEM + j] = next[j] - place;
  }
  UNROLL
  for (u32 row = 0; row < KEYS_PER_ITEM; ++row) shared->stage.keys[places[row]] = own_keys[row];

#if VALUE_BYTES
  payload own_values[KEYS_PER_ITEM];
  UNROLL
  for (u32 row = 0; row < KEYS_PER_ITEM; ++row)
    own_values[row] = HAS(own_first + STRIPE * row) ? (values + own_first)[STRIPE * row] : 0;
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
#if !NAMED_CPU
  // A copy without range checks, for full tiles.
  if (size == TILE) {
    scatter_tile(TILE, shift, mask, starts, keys + first, values + first, sorted_keys, sorted_values,
                 &shared);
    return;
  }
#endif
  scatter_tile(size, shift, mask, starts, keys + first, values + first, sorted_keys, sorted_values, &shared);
}
