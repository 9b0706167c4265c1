// The gpu shape of matrix_product. A group brings TILE_DEPTH steps of its lines into local memory at a time, and an
// item keeps ITEM_ROWS by ITEM_COLUMNS sums in registers. While one tile is used, the next is on its way to a second.
#pragma once

#include "matrix/operand.cl"

#define A_BY_STEPS(product) TRANSPOSE_A
#define B_BY_STEPS(product) !TRANSPOSE_B

#define ITEMS_DOWN (TILE_ROWS / ITEM_ROWS)
#define ITEMS_ACROSS (TILE_COLUMNS / ITEM_COLUMNS)
#define FETCHES(lines) (((lines)*TILE_DEPTH / 4 + GROUP_SIZE - 1) / GROUP_SIZE)
#define MOST_FETCHES FETCHES(TILE_ROWS > TILE_COLUMNS ? TILE_ROWS : TILE_COLUMNS)

typedef struct __attribute__((aligned(16))) {
  scalar at[4];
} Four;

// The spare four spreads the items that transpose a line over the banks.
typedef struct {
  Four a[TILE_DEPTH][TILE_ROWS / 4 + 1];
  Four b[TILE_DEPTH][TILE_COLUMNS / 4 + 1];
} Tile;

typedef struct {
  Tile tiles[2];
} Workspace;

// An item's part of the next tile.
typedef struct {
  Four a[MOST_FETCHES];
  Four b[MOST_FETCHES];
} Cargo;

// What an item needs for one step.
typedef struct {
  Four a[ITEM_ROWS / 4];
  Four b[ITEM_COLUMNS / 4];
} Factors;

typedef struct {
  u32 line, step;
} Place;

// Where in a tile the item's i-th four starts. It runs along a stored row. Spare items repeat the last.
INLINE Place cargo_place(bool by_steps, u32 tile_lines, u32 i) {
  u32 index = i * GROUP_SIZE + item_index(0) % GROUP_SIZE;
  index = min(index, tile_lines * TILE_DEPTH / 4 - 1);
  const u32 fours = (by_steps ? tile_lines : TILE_DEPTH) / 4;
  const Place place = {by_steps ? index % fours * 4 : index / fours,
                       by_steps ? index / fours : index % fours * 4};
  return place;
}

// Past an edge it reads the edge again. Those steps are never added, nor those lines' sums stored.
INLINE Four fetch_four(Operand operand, u32 line, u32 step, u32 depth) {
#if ALIGNED
  line = min(line, (operand.lines - 1) & (operand.by_steps ? ~3u : ~0u));
  step = min(step, (depth - 1) & (operand.by_steps ? ~0u : ~3u));
  return *(GLOBAL const Four*)element_of(operand, line, step);
#else
  Four four;
  UNROLL
  for (u32 i = 0; i < 4; ++i) {
    four.at[i] = *element_of(operand, min(line + (operand.by_steps ? i : 0), operand.lines - 1),
                             min(step + (operand.by_steps ? 0 : i), depth - 1));
  }
  return four;
#endif
}

INLINE void fetch_lines(Operand operand, u32 tile_lines, u32 step, u32 depth, Four* cargo) {
  UNROLL
  for (u32 i = 0; i < MOST_FETCHES; ++i) {
    const Place place = cargo_place(operand.by_steps, tile_lines, i);
    if (i < FETCHES(tile_lines)) cargo[i] = fetch_four(operand, place.line, step + place.step, depth);
  }
}

INLINE void place_lines(const Four* cargo, bool by_steps, u32 tile_lines, scalar scale, LOCAL Four* tile) {
  const u32 pitch = tile_lines / 4 + 1;
  UNROLL
  for (u32 i = 0; i < MOST_FETCHES; ++i) {
    if (i >= FETCHES(tile_lines)) continue;
    const Place place = cargo_place(by_steps, tile_lines, i);
    Four four;
    UNROLL
    for (u32 j = 0; j < 4; ++j) four.at[j] = scale * cargo[i].at[j];
    if (by_steps) {
      tile[place.step * pitch + place.line / 4] = four;
    } else {
      UNROLL
      for (u32 j = 0; j < 4; ++j) ((LOCAL scalar*)(tile + (place.step + j) * pitch))[place.line] = four.at[j];
    }
  }
}

INLINE void fetch_tile(Operand a, Operand b, u32 step, u32 depth, Cargo* cargo) {
  fetch_lines(a, TILE_ROWS, step, depth, cargo->a);
  fetch_lines(b, TILE_COLUMNS, step, depth, cargo->b);
}

INLINE void place_tile(const Cargo* cargo, scalar alpha, LOCAL Tile* tile) {
  place_lines(cargo->a, TRANSPOSE_A, TILE_ROWS, 1, tile->a[0]);
  place_lines(cargo->b, !TRANSPOSE_B, TILE_COLUMNS, alpha, tile->b[0]);
}

// An item's fours are spread over the tile, so that neighbours read neighbouring words. Items lie in squares of
// two by two, whose reads NVIDIA's local memory serves in half the time.
INLINE u32 own_row_four(u32 which) {
  return which * ITEMS_DOWN + item_index(0) / (2 * ITEMS_ACROSS) * 2 + item_index(0) % 2;
}

INLINE u32 own_column_four(u32 which) {
  return which * ITEMS_ACROSS + item_index(0) / 2 % ITEMS_ACROSS;
}

INLINE void read_factors(LOCAL const Tile* tile, u32 step, Factors* factors) {
  UNROLL
  for (u32 i = 0; i < ITEM_ROWS / 4; ++i) factors->a[i] = tile->a[step][own_row_four(i)];
  UNROLL
  for (u32 i = 0; i < ITEM_COLUMNS / 4; ++i) factors->b[i] = tile->b[step][own_column_four(i)];
}

INLINE void add_step(const Factors* factors, Four sums[ITEM_ROWS][ITEM_COLUMNS / 4]) {
  UNROLL
  for (u32 i = 0; i < ITEM_ROWS * ITEM_COLUMNS; ++i) {
    const u32 row = i / ITEM_COLUMNS, column = i % ITEM_COLUMNS;
    scalar* sum = &sums[row][column / 4].at[column % 4];
    *sum = fma(factors->a[row / 4].at[row % 4], factors->b[column / 4].at[column % 4], *sum);
  }
}

INLINE Four load_four(Result c, u32 row, u32 column) {
  Four four = {{0, 0, 0, 0}};
  UNROLL
  for (u32 i = 0; i < 4; ++i) {
    if (row < c.rows && column + i < c.columns)
      four.at[i] = c.beta * c.values[(u64)row * c.pitch + column + i];
  }
  return four;
}

INLINE void store_four(Four four, Result c, u32 row, u32 column) {
  if (row >= c.rows || column >= c.columns) return;
  GLOBAL scalar* to = c.values + (u64)row * c.pitch + column;
#if ALIGNED
  *(GLOBAL Four*)to = four;
#else
  UNROLL
  for (u32 i = 0; i < 4; ++i) {
    if (column + i < c.columns) to[i] = four.at[i];
  }
#endif
}

#define ITEM_FOURS (ITEM_ROWS * ITEM_COLUMNS / 4)
#define SUMS(i) sums[(i) / (ITEM_COLUMNS / 4)][(i) % (ITEM_COLUMNS / 4)]
#define ROW_OF(i) (4 * own_row_four((i) / ITEM_COLUMNS) + (i) / (ITEM_COLUMNS / 4) % 4)
#define COLUMN_OF(i) (4 * own_column_four((i) % (ITEM_COLUMNS / 4)))

INLINE void group_multiply(Operand a, Operand b, u32 depth, scalar alpha, Result c,
                           LOCAL Workspace* workspace) {
  Cargo cargo;
  if (depth != 0) {
    fetch_tile(a, b, 0, depth, &cargo);
    place_tile(&cargo, alpha, workspace->tiles);
  }
  Four sums[ITEM_ROWS][ITEM_COLUMNS / 4] = {{{{0}}}};
  if (c.beta != 0) {
    UNROLL
    for (u32 i = 0; i < ITEM_FOURS; ++i) SUMS(i) = load_four(c, ROW_OF(i), COLUMN_OF(i));
  }
  group_barrier();

  u32 side = 0;
  Factors factors[2];
  read_factors(workspace->tiles, 0, factors);
  for (u32 next = TILE_DEPTH; next <= depth; next += TILE_DEPTH) {
    fetch_tile(a, b, next, depth, &cargo);
    UNROLL
    for (u32 step = 0; step < TILE_DEPTH - 1; ++step) {
      read_factors(workspace->tiles + side, step + 1, factors + (step + 1) % 2);
      add_step(factors + step % 2, sums);
    }
    side ^= 1;
    place_tile(&cargo, alpha, workspace->tiles + side);
    group_barrier();
    // The last step hides the wait for the next tile's first.
    read_factors(workspace->tiles + side, 0, factors);
    add_step(factors + 1, sums);
  }
  NO_UNROLL
  for (u32 step = 0; step < depth % TILE_DEPTH; ++step) {
    read_factors(workspace->tiles + side, step, factors);
    add_step(factors, sums);
  }

#if !IS_DOUBLE
  if (c.squash == SQUASH_SOFTSIGN) {
    UNROLL
    for (u32 i = 0; i < 4 * ITEM_FOURS; ++i) SUMS(i / 4).at[i % 4] = softsign(SUMS(i / 4).at[i % 4]);
  } else if (c.squash == SQUASH_SIGMOID) {
    UNROLL
    for (u32 i = 0; i < 4 * ITEM_FOURS; ++i) SUMS(i / 4).at[i % 4] = sigmoid(SUMS(i / 4).at[i % 4]);
  }
#endif
  UNROLL
  for (u32 i = 0; i < ITEM_FOURS; ++i) store_four(SUMS(i), c, ROW_OF(i), COLUMN_OF(i));
}
