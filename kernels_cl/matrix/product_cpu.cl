// The cpu shape of matrix_product, after Goto and van de Geijn. A block of b is packed to stay in the second-level
// cache, and a strip of a in the first. The strip then meets each panel of the block, with a tile of c in registers.
#pragma once

#include "matrix/operand.cl"

// One build serves every transposition.
#define A_BY_STEPS(product) (product.a.transposed != 0)
#define B_BY_STEPS(product) (product.b.transposed == 0)

// A vector is a cache line.
#if IS_DOUBLE
#define LANES 8
typedef double8 vector;
#else
#define LANES 16
typedef float16 vector;
#endif
typedef vector __attribute__((aligned(sizeof(scalar)))) loose_vector;

// The sums take three quarters of the registers.
#ifdef __AVX512F__
#define TILE_ROWS 12
#define TILE_VECTORS 2
#else
#define TILE_ROWS 6
#define TILE_VECTORS 1
#endif
#define TILE_COLUMNS (TILE_VECTORS * LANES)

// A strip keeps the orientation of a, so that packing it is a plain copy.
#define STRIP_LINE_PITCH (BLOCK_DEPTH + LANES)
#define STRIP_STEP_PITCH (TILE_ROWS > 8 ? 16 : 8)

typedef struct {
  vector block[BLOCK_VECTORS];  // By panel, step and vector.
  vector strip[STRIP_STEP_PITCH * STRIP_LINE_PITCH / LANES];
} Workspace;

typedef union {
  vector whole;
  scalar at[LANES];
} Lanes;

// Zeros follow the first `count` lanes.
INLINE vector load_lanes(GLOBAL const scalar* from, u32 count) {
  if (count >= LANES) return *(GLOBAL const loose_vector*)from;
  Lanes lanes = {(vector)0};
  NO_UNROLL
  for (u32 lane = 0; lane < count; ++lane) lanes.at[lane] = from[lane];
  return lanes.whole;
}

INLINE void store_lanes(vector values, GLOBAL scalar* to, u32 count) {
  if (count >= LANES) {
    *(GLOBAL loose_vector*)to = values;
    return;
  }
  const Lanes lanes = {values};
  NO_UNROLL
  for (u32 lane = 0; lane < count; ++lane) to[lane] = lanes.at[lane];
}

INLINE void pack_block(Operand b, u32 depth, scalar alpha, LOCAL vector* block) {
  const u32 vectors = (b.lines + LANES - 1) / LANES;
  for (u32 step = 0; step < depth; ++step) {
    for (u32 v = 0; v < vectors; ++v) {
      GLOBAL const scalar* from = element_of(b, v * LANES, step);
      const u32 count = b.lines - v * LANES;
      Lanes lanes = {(vector)0};
      if (b.by_steps) {
        lanes.whole = load_lanes(from, count);
      } else {
        for (u32 lane = 0; lane < min(count, (u32)LANES); ++lane) lanes.at[lane] = from[(u64)lane * b.pitch];
      }
      block[(v / TILE_VECTORS * depth + step) * TILE_VECTORS + v % TILE_VECTORS] = alpha * lanes.whole;
    }
  }
}

// Lines past the last repeat it.
INLINE void pack_strip(Operand a, u32 depth, LOCAL vector* strip) {
  if (a.by_steps) {
    for (u32 step = 0; step < depth; ++step) {
      UNROLL
      for (u32 row = 0; row < TILE_ROWS; ++row)
        ((LOCAL scalar*)strip)[step * STRIP_STEP_PITCH + row] = *element_of(a, min(row, a.lines - 1), step);
    }
    return;
  }
  for (u32 row = 0; row < TILE_ROWS; ++row) {
    for (u32 step = 0; step < depth; step += LANES) {
      strip[(row * STRIP_LINE_PITCH + step) / LANES] =
          load_lanes(element_of(a, min(row, a.lines - 1), step), depth - step);
    }
  }
}

INLINE void add_steps(LOCAL const scalar* strip, u32 line_pitch, u32 step_pitch, LOCAL const vector* panel,
                      u32 depth, vector tile[TILE_ROWS][TILE_VECTORS]) {
  vector sums[TILE_ROWS][TILE_VECTORS];
  UNROLL
  for (u32 i = 0; i < TILE_ROWS * TILE_VECTORS; ++i)
    sums[i / TILE_VECTORS][i % TILE_VECTORS] = tile[i / TILE_VECTORS][i % TILE_VECTORS];
  _Pragma("unroll 2") for (u32 step = 0; step < depth; ++step, strip += step_pitch, panel += TILE_VECTORS) {
    UNROLL
    for (u32 i = 0; i < TILE_ROWS * TILE_VECTORS; ++i) {
      const u32 row = i / TILE_VECTORS, v = i % TILE_VECTORS;
      sums[row][v] = fma((vector)strip[row * line_pitch], panel[v], sums[row][v]);
    }
  }
  UNROLL
  for (u32 i = 0; i < TILE_ROWS * TILE_VECTORS; ++i)
    tile[i / TILE_VECTORS][i % TILE_VECTORS] = sums[i / TILE_VECTORS][i % TILE_VECTORS];
}

INLINE void multiply_tile(LOCAL const scalar* strip, bool by_steps, LOCAL const vector* panel, u32 depth,
                          Result c) {
  vector tile[TILE_ROWS][TILE_VECTORS];
  for (u32 row = 0; row < TILE_ROWS; ++row) {
    for (u32 v = 0; v < TILE_VECTORS; ++v) {
      const bool read = c.beta != 0 && row < c.rows && v * LANES < c.columns;
      tile[row][v] =
          read ? c.beta * load_lanes(c.values + (u64)row * c.pitch + v * LANES, c.columns - v * LANES) : 0;
    }
  }
  if (by_steps) {
    add_steps(strip, 1, STRIP_STEP_PITCH, panel, depth, tile);
  } else {
    add_steps(strip, STRIP_LINE_PITCH, 1, panel, depth, tile);
  }
  for (u32 row = 0; row < c.rows; ++row) {
    for (u32 v = 0; v * LANES < c.columns; ++v) {
      vector sums = tile[row][v];
#if !IS_DOUBLE
      sums = squash(sums, c.squash);
#endif
      store_lanes(sums, c.values + (u64)row * c.pitch + v * LANES, c.columns - v * LANES);
    }
  }
}

// The least share that cuts `total` into as few parts as `most` does.
INLINE u32 even_share(u32 total, u32 most) {
  const u32 parts = (total + most - 1) / most;
  return parts == 0 ? 1 : (total + parts - 1) / parts;
}

INLINE void group_multiply(Operand a, Operand b, u32 depth, scalar alpha, Result c,
                           LOCAL Workspace* workspace) {
  const u32 block_depth = even_share(depth, BLOCK_DEPTH);
  const u32 panels = (c.columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
  const u32 block_columns = TILE_COLUMNS * even_share(panels, BLOCK_VECTORS / TILE_VECTORS / block_depth);
  for (u32 column = 0; column < c.columns; column += block_columns) {
    u32 step = 0;
    do {
      // Between blocks the sums wait in c.
      const u32 steps = min(block_depth, depth - step);
      Result block = window_of(c, 0, column, c.rows, block_columns);
      if (step != 0) block.beta = 1;
      if (step + steps != depth) block.squash = SQUASH_NONE;
      pack_block(part_of(b, column, step, block_columns), steps, alpha, workspace->block);
      for (u32 row = 0; row < c.rows; row += TILE_ROWS) {
        pack_strip(part_of(a, row, step, TILE_ROWS), steps, workspace->strip);
        for (u32 first = 0; first < block.columns; first += TILE_COLUMNS) {
          multiply_tile((LOCAL const scalar*)workspace->strip, a.by_steps,
                        workspace->block + first / LANES * steps, steps,
                        window_of(block, row, first, TILE_ROWS, TILE_COLUMNS));
        }
      }
      step += steps;
    } while (step < depth);
  }
}
