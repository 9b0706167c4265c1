// The gpu shape of matrix_product. An item keeps ITEM_ROWS by ITEM_COLUMNS sums in registers. Both levels are
// double-buffered: the group loads its next tile into local memory, and each item its next step into registers.
#pragma once

#include "primitives/matrix/tile_gpu.cl"

#define ITEMS_DOWN (TILE_ROWS / ITEM_ROWS)
#define ITEMS_ACROSS (TILE_COLUMNS / ITEM_COLUMNS)
#define ROW_FOURS (ITEM_COLUMNS / 4)
#define ITEM_FOURS (ITEM_ROWS * ROW_FOURS)

typedef struct {
  Tile tiles[2];
} Workspace;

// What an item needs for one step.
typedef struct {
  Four a[ITEM_ROWS / 4];
  Four b[ITEM_COLUMNS / 4];
} Factors;

// An item's vectors of four are spread over the tile, so that neighbours read neighbouring words. Items lie in
// squares of two by two, which share their reads both ways.
INLINE u32 own_row_four(u32 which) {
  return which * ITEMS_DOWN + item_index(0) / (2 * ITEMS_ACROSS) * 2 + item_index(0) % 2;
}

INLINE u32 own_column_four(u32 which) {
  return which * ITEMS_ACROSS + item_index(0) / 2 % ITEMS_ACROSS;
}

INLINE void read_factors(LOCAL const Tile* tile, u32 step, Factors* factors) {
  UNROLL
  for (u32 i = 0; i < ITEM_ROWS / 4; ++i) factors->a[i] = tile->a.steps[step][own_row_four(i)];
  UNROLL
  for (u32 i = 0; i < ITEM_COLUMNS / 4; ++i) factors->b[i] = tile->b.steps[step][own_column_four(i)];
}

// Odd rows run backwards, so that every fma shares a factor with the one before it.
INLINE void add_step(const Factors* factors, Four sums[ITEM_FOURS]) {
  UNROLL
  for (u32 i = 0; i < ITEM_ROWS * ITEM_COLUMNS; ++i) {
    const u32 row = i / ITEM_COLUMNS;
    const u32 column = row % 2 == 0 ? i % ITEM_COLUMNS : ITEM_COLUMNS - 1 - i % ITEM_COLUMNS;
    scalar* sum = &sums[row * ROW_FOURS + column / 4].at[column % 4];
    *sum = fma(factors->a[row / 4].at[row % 4], factors->b[column / 4].at[column % 4], *sum);
  }
}

// Where in c the item's i-th four of sums lies.
typedef struct {
  GLOBAL scalar* values;
  i32 remaining;  // The elements from there to the end of its row; 0 or less if it lies outside.
} Address;

INLINE Address own_address(Result c, u32 i) {
  const u32 row = 4 * own_row_four(i / ROW_FOURS / 4) + i / ROW_FOURS % 4;
  const u32 column = 4 * own_column_four(i % ROW_FOURS);
  const Address address = {c.values + ((u64)row * c.pitch + column),
                           row < c.rows ? (i32)(c.columns - column) : 0};
  return address;
}

INLINE Four load_four(Address from) {
  Four four = {{0}};
#if ALIGNED
  if (from.remaining > 0) four = *(GLOBAL const Four*)from.values;
#else
  UNROLL
  for (i32 j = 0; j < 4; ++j) {
    if (j < from.remaining) four.at[j] = from.values[j];
  }
#endif
  return four;
}

INLINE void store_four(Four four, Address to) {
#if ALIGNED
  if (to.remaining > 0) *(GLOBAL Four*)to.values = four;
#else
  UNROLL
  for (i32 j = 0; j < 4; ++j) {
    if (j < to.remaining) to.values[j] = four.at[j];
  }
#endif
}

INLINE void store_sums(const Four sums[ITEM_FOURS], Result c) {
  // A 1 that the compiler cannot see. Sums stored as they are would need their registers in aligned fours, where
  // they share banks with the factors.
  const scalar one = min(c.rows, 1u);
  UNROLL
  for (u32 i = 0; i < ITEM_FOURS; ++i) {
    Four four = c.activation == ACTIVATION_NONE ? scaled(one, sums[i]) : sums[i];
#if !IS_DOUBLE
    UNROLL
    for (u32 j = 0; j < 4; ++j) four.at[j] = activate(four.at[j], c.activation);
#endif
    store_four(four, own_address(c, i));
  }
}

INLINE void group_multiply(Operand a, Operand b, u32 depth, scalar alpha, Result c,
                           LOCAL Workspace* workspace) {
  Staged staged[2];
  load_first_tile(a, b, depth, staged);
  Four sums[ITEM_FOURS] = {{{0}}};
  if (c.beta != 0) {
    UNROLL
    for (u32 i = 0; i < ITEM_FOURS; ++i) sums[i] = scaled(c.beta, load_four(own_address(c, i)));
  }
  advance_tile(a, b, alpha, (i32)depth - TILE_DEPTH, staged, workspace->tiles);
  group_barrier();

  u32 side = 0;
  Factors factors[2];
  read_factors(workspace->tiles, 0, factors);
#if PTX_ARCHITECTURE
  // Without this, NVIDIA's OpenCL would merge this read with the loop's last, and split both into single words.
  INLINE_PTX("" ::: "memory");
#endif
  NO_UNROLL
  for (i32 left = depth; left >= TILE_DEPTH; left -= TILE_DEPTH) {
    UNROLL
    for (u32 step = 0; step < TILE_DEPTH - 1; ++step) {
      read_factors(workspace->tiles + side, step + 1, factors + (step + 1) % 2);
      add_step(factors + step % 2, sums);
    }
    side ^= 1;
    advance_tile(a, b, alpha, left - 2 * TILE_DEPTH, staged, workspace->tiles + side);
    group_barrier();
    // Adding the last step hides the latency of reading the next tile's first.
    read_factors(workspace->tiles + side, 0, factors);
    add_step(factors + 1, sums);
  }
  NO_UNROLL
  for (u32 step = 0; step < depth % TILE_DEPTH; ++step) {
    read_factors(workspace->tiles + side, step, factors);
    add_step(factors, sums);
  }
  store_sums(sums, c);
}
