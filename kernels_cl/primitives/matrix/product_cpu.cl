// The cpu shape of matrix_product, after Goto and van de Geijn. A block of b is packed to stay in the second-level
// cache, and a strip of a in the first. The strip is multiplied by each panel of the block, with a tile of c in
// registers.
#pragma once

#include "primitives/matrix/pack_cpu.cl"

#define TILE_SIZE (TILE_ROWS * TILE_VECTORS)
#define UNROLL_TWICE _Pragma("unroll 2")

// The micro-kernel. `vectors` is how many of each row's vectors are in use.
INLINE void add_steps(LOCAL const scalar* strip, bool by_steps, LOCAL const real* panel, u32 vectors,
                      u32 depth, real sums[TILE_SIZE]) {
  UNROLL_TWICE
  for (u32 step = 0; step < depth; ++step) {
    UNROLL
    for (u32 i = 0; i < TILE_SIZE; ++i) {
      const u32 row = i / TILE_VECTORS, v = i % TILE_VECTORS;
      if (v < vectors) sums[i] = fma((real)strip[by_steps ? row : row * STRIP_LINE_PITCH], panel[v], sums[i]);
    }
    strip += by_steps ? TILE_ROWS : 1;
    panel += TILE_VECTORS;
  }
}

INLINE GLOBAL scalar* place_in_tile(Result c, u32 i) {
  return c.values + (u64)(i / TILE_VECTORS) * c.pitch + i % TILE_VECTORS * LANES;
}

// How many lanes of the tile's i-th vector lie within c. It may be negative, or more than a vector has.
INLINE i32 lanes_within(Result c, u32 i) {
  return i / TILE_VECTORS < c.rows ? (i32)(c.columns - i % TILE_VECTORS * LANES) : 0;
}

// Only unrolled loops touch `sums`, which keeps it in registers. Rarer and longer work goes through `spill`.
INLINE void multiply_tile(LOCAL const scalar* strip, bool by_steps, LOCAL const real* panel, u32 depth,
                          Result c) {
  const bool whole = c.rows == TILE_ROWS && c.columns == TILE_COLUMNS;
  real sums[TILE_SIZE], spill[TILE_SIZE];
  if (c.beta == 0) {
    UNROLL
    for (u32 i = 0; i < TILE_SIZE; ++i) sums[i] = 0;
  } else if (whole) {
    UNROLL
    for (u32 i = 0; i < TILE_SIZE; ++i) sums[i] = c.beta * load_lanes(place_in_tile(c, i), LANES);
  } else {
    NO_UNROLL
    for (u32 i = 0; i < TILE_SIZE; ++i)
      spill[i] = c.beta * load_lanes(place_in_tile(c, i), lanes_within(c, i));
    UNROLL
    for (u32 i = 0; i < TILE_SIZE; ++i) sums[i] = spill[i];
  }
  // For the next tile, which lies to the right.
  UNROLL
  for (u32 i = 0; i < TILE_SIZE; ++i) prefetch_line(place_in_tile(c, i) + TILE_COLUMNS);

  // Each call becomes a loop of its own, with constant offsets.
  if (TILE_VECTORS > 1 && c.columns <= LANES) {
    by_steps ? add_steps(strip, true, panel, 1, depth, sums) : add_steps(strip, false, panel, 1, depth, sums);
  } else {
    by_steps ? add_steps(strip, true, panel, TILE_VECTORS, depth, sums)
             : add_steps(strip, false, panel, TILE_VECTORS, depth, sums);
  }

  if (whole && c.activation == ACTIVATION_NONE) {
    UNROLL
    for (u32 i = 0; i < TILE_SIZE; ++i) store_lanes(sums[i], place_in_tile(c, i), LANES);
    return;
  }
#if !IS_DOUBLE
  if (whole && c.activation == ACTIVATION_SOFTSIGN) {
    UNROLL
    for (u32 i = 0; i < TILE_SIZE; ++i) store_lanes(softsign(sums[i]), place_in_tile(c, i), LANES);
    return;
  }
#endif
  UNROLL
  for (u32 i = 0; i < TILE_SIZE; ++i) spill[i] = sums[i];
  NO_UNROLL
  for (u32 i = 0; i < TILE_SIZE; ++i) {
#if !IS_DOUBLE
    spill[i] = activate(spill[i], c.activation);
#endif
    store_lanes(spill[i], place_in_tile(c, i), lanes_within(c, i));
  }
}

// The smallest part size that cuts `total` into as few parts as the size `most` does.
INLINE u32 even_share(u32 total, u32 most) {
  const u32 parts = (total + most - 1) / most;
  return parts == 0 ? 1 : (total + parts - 1) / parts;
}

OUTLINED void group_multiply(Operand a, Operand b, u32 depth, scalar alpha, Result c,
                             LOCAL Workspace* RESTRICT workspace) {
  const u32 block_depth = even_share(depth, BLOCK_DEPTH);
  const u32 panels = (c.columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
  const u32 block_columns = TILE_COLUMNS * even_share(panels, BLOCK_VECTORS / TILE_VECTORS / block_depth);
  for (u32 column = 0; column < c.columns; column += block_columns) {
    u32 step = 0;
    do {
      // Between blocks, the partial sums are stored in c.
      const u32 steps = min(block_depth, depth - step);
      Result block = window_of(c, 0, column, c.rows, block_columns);
      if (step != 0) block.beta = 1;
      if (step + steps != depth) block.activation = ACTIVATION_NONE;
      pack_block(part_of(b, column, step, block_columns), steps, alpha, workspace->block);
      for (u32 row = 0; row < c.rows; row += TILE_ROWS) {
        pack_strip(part_of(a, row, step, TILE_ROWS), steps, workspace->strip);
        // Each tile prefetches a part of the next strip.
        const u32 share = steps * TILE_COLUMNS / block.columns + 1;
        for (u32 first = 0, asked = 0; first < block.columns; first += TILE_COLUMNS, asked += share) {
          prefetch_strip(part_of(a, 0, step, c.rows), row + TILE_ROWS, asked, min(asked + share, steps));
          multiply_tile((LOCAL const scalar*)workspace->strip, a.by_steps,
                        workspace->block + first / LANES * steps, steps,
                        window_of(block, row, first, TILE_ROWS, TILE_COLUMNS));
        }
      }
      step += steps;
    } while (step < depth);
  }
}
