// How a group brings TILE_DEPTH steps of its lines from global to local memory. They pass through the items'
// registers, four elements of a stored row at a time, and are stored by steps whatever their orientation was.
#pragma once

#include "primitives/matrix/operand.cl"

#define FETCHES(lines) ((lines)*TILE_DEPTH / 4 / GROUP_SIZE)
#define MOST_FETCHES FETCHES(TILE_ROWS > TILE_COLUMNS ? TILE_ROWS : TILE_COLUMNS)

#if TILE_ROWS * TILE_DEPTH % (4 * GROUP_SIZE) || TILE_COLUMNS * TILE_DEPTH % (4 * GROUP_SIZE)
#error "the items must have equal shares of a tile"
#endif

// From one step to the next, in vectors of four. The padding avoids bank conflicts when a line is transposed.
#define STEP_PITCH(lines) ((lines) / 4 + 1)

// Written through `all` and read through `steps`. Given one index for reads, NVIDIA's compilers work out each
// address anew, which costs 8%.
#define TILE_SIDE(lines)                            \
  union {                                           \
    scalar all[TILE_DEPTH * STEP_PITCH(lines) * 4]; \
    Four steps[TILE_DEPTH][STEP_PITCH(lines)];      \
  }

typedef struct {
  TILE_SIDE(TILE_ROWS) a;
  TILE_SIDE(TILE_COLUMNS) b;
} Tile;

// The registers that hold an item's part of one operand's next tile, and the addresses of the tile after that.
typedef struct {
  Four fours[MOST_FETCHES];
  GLOBAL const scalar* next[MOST_FETCHES];
} Staged;

typedef struct {
  u32 line, step;
} Place;

// Where in a tile the item's i-th four starts.
INLINE Place staged_place(Operand operand, u32 tile_lines, u32 i) {
  const u32 index = i * GROUP_SIZE + item_index(0) % GROUP_SIZE;
  const u32 row_fours = (operand.by_steps ? tile_lines : TILE_DEPTH) / 4;
  const u32 row = index / row_fours, column = index % row_fours * 4;
  const Place place = {operand.by_steps ? column : row, operand.by_steps ? row : column};
  return place;
}

// Lines past the last repeat earlier ones. Their sums are never stored.
INLINE void init_staged(Operand operand, u32 tile_lines, Staged* staged) {
  const u32 last = (operand.lines - 1) & (operand.by_steps ? ~3u : ~0u);
  UNROLL
  for (u32 i = 0; i < MOST_FETCHES; ++i) {
    const Place place = staged_place(operand, tile_lines, i);
    const Four zeros = {{0}};
    staged->fours[i] = zeros;
    staged->next[i] = element_of(operand, min(place.line, last), place.step);
  }
}

// `steps_left` may be negative. Steps past it keep stale values, and are never added.
INLINE void load_staged(Operand operand, u32 tile_lines, i32 steps_left, Staged* staged) {
  UNROLL
  for (u32 i = 0; i < MOST_FETCHES; ++i) {
    if (i >= FETCHES(tile_lines)) continue;
    const Place place = staged_place(operand, tile_lines, i);
#if ALIGNED
    if ((i32)place.step < steps_left) staged->fours[i] = *(GLOBAL const Four*)staged->next[i];
#else
    UNROLL
    for (u32 j = 0; j < 4; ++j) {
      const bool inside = operand.by_steps ? (i32)place.step < steps_left && place.line + j < operand.lines
                                           : (i32)(place.step + j) < steps_left;
      if (inside) staged->fours[i].at[j] = staged->next[i][j];
    }
#endif
    staged->next[i] += operand.by_steps ? (u64)operand.pitch * TILE_DEPTH : TILE_DEPTH;
  }
}

INLINE Four scaled(scalar scale, Four four) {
  UNROLL
  for (u32 j = 0; j < 4; ++j) four.at[j] *= scale;
  return four;
}

INLINE void store_staged(Operand operand, u32 tile_lines, const Staged* staged, LOCAL scalar* tile) {
  const u32 pitch = 4 * STEP_PITCH(tile_lines);
  UNROLL
  for (u32 i = 0; i < MOST_FETCHES; ++i) {
    if (i >= FETCHES(tile_lines)) continue;
    const Place place = staged_place(operand, tile_lines, i);
    LOCAL scalar* to = tile + place.step * pitch + place.line;
    if (operand.by_steps) {
      *(LOCAL Four*)to = staged->fours[i];
    } else {
      UNROLL
      for (u32 j = 0; j < 4; ++j) to[j * pitch] = staged->fours[i].at[j];
    }
  }
}

// Stores the staged tile in local memory, and starts to load the next. A barrier must follow, which also keeps
// NVIDIA's compiler from moving each load down to its use.
INLINE void advance_tile(Operand a, Operand b, scalar alpha, i32 steps_left, Staged staged[2],
                         LOCAL Tile* tile) {
#if SCALED
  UNROLL
  for (u32 i = 0; i < FETCHES(TILE_COLUMNS); ++i) staged[1].fours[i] = scaled(alpha, staged[1].fours[i]);
#endif
  store_staged(a, TILE_ROWS, staged, tile->a.all);
  store_staged(b, TILE_COLUMNS, staged + 1, tile->b.all);
  load_staged(a, TILE_ROWS, steps_left, staged);
  load_staged(b, TILE_COLUMNS, steps_left, staged + 1);
}

INLINE void load_first_tile(Operand a, Operand b, u32 depth, Staged staged[2]) {
  init_staged(a, TILE_ROWS, staged);
  init_staged(b, TILE_COLUMNS, staged + 1);
  load_staged(a, TILE_ROWS, depth, staged);
  load_staged(b, TILE_COLUMNS, depth, staged + 1);
}
