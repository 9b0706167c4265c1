// How a group brings TILE_DEPTH steps of its lines from global to local memory. They travel in the items'
// registers, four elements of a stored row at a time, and are stored by steps whatever their orientation was.
#pragma once

#include "primitives/matrix/operand.cl"

#define FETCHES(lines) ((lines)*TILE_DEPTH / 4 / GROUP_SIZE)
#define MOST_FETCHES FETCHES(TILE_ROWS > TILE_COLUMNS ? TILE_ROWS : TILE_COLUMNS)

#if TILE_ROWS * TILE_DEPTH % (4 * GROUP_SIZE) || TILE_COLUMNS * TILE_DEPTH % (4 * GROUP_SIZE)
#error "the items must have equal shares of a tile"
#endif

typedef struct __attribute__((aligned(16))) {
  scalar at[4];
} Four;

// In fours, from one step to the next. The spare one spreads the items that transpose a line over the banks.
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

// An item's share of one operand's next tile, and where that of the tile after it lies.
typedef struct {
  Four fours[MOST_FETCHES];
  GLOBAL const scalar* next[MOST_FETCHES];
} Cargo;

typedef struct {
  u32 line, step;
} Place;

// Where in a tile the item's i-th four starts.
INLINE Place cargo_place(Operand operand, u32 tile_lines, u32 i) {
  const u32 index = i * GROUP_SIZE + item_index(0) % GROUP_SIZE;
  const u32 row_fours = (operand.by_steps ? tile_lines : TILE_DEPTH) / 4;
  const u32 row = index / row_fours, column = index % row_fours * 4;
  const Place place = {operand.by_steps ? column : row, operand.by_steps ? row : column};
  return place;
}

// Lines past the last repeat earlier ones. Their sums are never stored.
INLINE void aim_cargo(Operand operand, u32 tile_lines, Cargo* cargo) {
  const u32 last = (operand.lines - 1) & (operand.by_steps ? ~3u : ~0u);
  UNROLL
  for (u32 i = 0; i < MOST_FETCHES; ++i) {
    const Place place = cargo_place(operand, tile_lines, i);
    const Four zeros = {{0}};
    cargo->fours[i] = zeros;
    cargo->next[i] = element_of(operand, min(place.line, last), place.step);
  }
}

// `steps_left` may be negative. Steps past it keep stale values, and are never added.
INLINE void fetch_cargo(Operand operand, u32 tile_lines, i32 steps_left, Cargo* cargo) {
  UNROLL
  for (u32 i = 0; i < MOST_FETCHES; ++i) {
    if (i >= FETCHES(tile_lines)) continue;
    const Place place = cargo_place(operand, tile_lines, i);
#if ALIGNED
    if ((i32)place.step < steps_left) cargo->fours[i] = *(GLOBAL const Four*)cargo->next[i];
#else
    UNROLL
    for (u32 j = 0; j < 4; ++j) {
      const bool inside = operand.by_steps ? (i32)place.step < steps_left && place.line + j < operand.lines
                                           : (i32)(place.step + j) < steps_left;
      if (inside) cargo->fours[i].at[j] = cargo->next[i][j];
    }
#endif
    cargo->next[i] += operand.by_steps ? (u64)operand.pitch * TILE_DEPTH : TILE_DEPTH;
  }
}

INLINE Four scaled(scalar scale, Four four) {
  UNROLL
  for (u32 j = 0; j < 4; ++j) four.at[j] *= scale;
  return four;
}

INLINE void place_cargo(Operand operand, u32 tile_lines, const Cargo* cargo, LOCAL scalar* tile) {
  const u32 pitch = 4 * STEP_PITCH(tile_lines);
  UNROLL
  for (u32 i = 0; i < MOST_FETCHES; ++i) {
    if (i >= FETCHES(tile_lines)) continue;
    const Place place = cargo_place(operand, tile_lines, i);
    LOCAL scalar* to = tile + place.step * pitch + place.line;
    if (operand.by_steps) {
      *(LOCAL Four*)to = cargo->fours[i];
    } else {
      UNROLL
      for (u32 j = 0; j < 4; ++j) to[j * pitch] = cargo->fours[i].at[j];
    }
  }
}

// Places the tile that is under way, and sends for the one after it. A barrier must follow, which also keeps
// NVIDIA's compiler from moving each load down to its use.
INLINE void pass_tile(Operand a, Operand b, scalar alpha, i32 steps_left, Cargo cargo[2], LOCAL Tile* tile) {
#if SCALED
  UNROLL
  for (u32 i = 0; i < FETCHES(TILE_COLUMNS); ++i) cargo[1].fours[i] = scaled(alpha, cargo[1].fours[i]);
#endif
  place_cargo(a, TILE_ROWS, cargo, tile->a.all);
  place_cargo(b, TILE_COLUMNS, cargo + 1, tile->b.all);
  fetch_cargo(a, TILE_ROWS, steps_left, cargo);
  fetch_cargo(b, TILE_COLUMNS, steps_left, cargo + 1);
}

INLINE void send_for_first_tile(Operand a, Operand b, u32 depth, Cargo cargo[2]) {
  aim_cargo(a, TILE_ROWS, cargo);
  aim_cargo(b, TILE_COLUMNS, cargo + 1);
  fetch_cargo(a, TILE_ROWS, depth, cargo);
  fetch_cargo(b, TILE_COLUMNS, depth, cargo + 1);
}
