// The cpu shape of matrix_product, after Goto and van de Geijn. A block of b is packed to stay in the second-level
// cache, and a strip of a in the first. The strip then meets each panel of the block, with a tile of c in registers.
#pragma once

#include "matrix/operand.cl"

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

typedef struct {
  scalar at[TILE_ROWS];
} Step;

// Vectors would only make these loops longer to compile.
#define SCALAR_LOOP _Pragma("clang loop vectorize(disable) unroll(disable)")
#define UNROLL_TWICE _Pragma("unroll 2")

typedef struct {
  vector block[BLOCK_VECTORS];  // By panel, step and vector.
  vector strip[TILE_ROWS * STRIP_LINE_PITCH / LANES];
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

INLINE u32 vectors_for(u32 count) {
  return (count + LANES - 1) / LANES;
}

// Where the v-th vector of the first step lies in a block. Those of later steps follow TILE_VECTORS apart.
INLINE u32 block_index(u32 v, u32 depth) {
  return v / TILE_VECTORS * depth * TILE_VECTORS + v % TILE_VECTORS;
}

// Lines past the last are zeros.
INLINE void pack_block(Operand b, u32 depth, scalar alpha, LOCAL vector* block) {
  if (b.by_steps) {
    for (u32 step = 0; step < depth; ++step) {
      for (u32 v = 0; v < vectors_for(b.lines); ++v) {
        prefetch_line(element_of(b, v * LANES, step + 8));
        block[block_index(v, depth) + step * TILE_VECTORS] =
            alpha * load_lanes(element_of(b, v * LANES, step), b.lines - v * LANES);
      }
    }
    return;
  }
  for (u32 line = 0; line < vectors_for(b.lines) * LANES; ++line) {
    LOCAL scalar* to = (LOCAL scalar*)(block + block_index(line / LANES, depth)) + line % LANES;
    SCALAR_LOOP
    for (u32 step = 0; step < depth; ++step)
      to[step * TILE_COLUMNS] = line < b.lines ? alpha * *element_of(b, line, step) : 0;
  }
}

// Lines past the last repeat it.
INLINE void pack_strip(Operand a, u32 depth, LOCAL vector* strip) {
  if (!a.by_steps) {
    NO_UNROLL
    for (u32 row = 0; row < TILE_ROWS; ++row) {
      GLOBAL const scalar* from = element_of(a, min(row, a.lines - 1), 0);
      LOCAL vector* to = strip + row * (STRIP_LINE_PITCH / LANES);
      for (u32 step = 0; step < depth; step += LANES) *to++ = load_lanes(from + step, depth - step);
    }
  } else if (a.lines == TILE_ROWS) {
    for (u32 step = 0; step < depth; ++step)
      ((LOCAL Step*)strip)[step] = *(GLOBAL const Step*)element_of(a, 0, step);
  } else {
    SCALAR_LOOP
    for (u32 i = 0; i < depth * TILE_ROWS; ++i)
      ((LOCAL scalar*)strip)[i] = *element_of(a, min(i % TILE_ROWS, a.lines - 1), i / TILE_ROWS);
  }
}

// Asks for the steps from `first` up to `end` of the strip that starts at `line`.
INLINE void prefetch_strip(Operand a, u32 line, u32 first, u32 end) {
  if (a.by_steps) {
    // Several strips share a cache line.
    if ((size_t)element_of(a, line + TILE_ROWS - 1, 0) % sizeof(vector) >= sizeof(Step)) return;
    for (u32 step = first; step < end; ++step) prefetch_line(element_of(a, line + TILE_ROWS - 1, step));
    return;
  }
  for (u32 v = vectors_for(first); v < vectors_for(end); ++v) {
    UNROLL
    for (u32 row = 0; row < TILE_ROWS; ++row) prefetch_line(element_of(a, line + row, v * LANES));
  }
}

#define TILE_SIZE (TILE_ROWS * TILE_VECTORS)

INLINE void add_steps(LOCAL const scalar* strip, bool by_steps, LOCAL const vector* panel, u32 vectors,
                      u32 depth, vector sums[TILE_SIZE]) {
  UNROLL_TWICE
  for (u32 step = 0; step < depth; ++step) {
    UNROLL
    for (u32 i = 0; i < TILE_SIZE; ++i) {
      const u32 row = i / TILE_VECTORS, v = i % TILE_VECTORS;
      if (v < vectors)
        sums[i] = fma((vector)strip[by_steps ? row : row * STRIP_LINE_PITCH], panel[v], sums[i]);
    }
    strip += by_steps ? TILE_ROWS : 1;
    panel += TILE_VECTORS;
  }
}

INLINE GLOBAL scalar* place_in_tile(Result c, u32 i) {
  return c.values + (u64)(i / TILE_VECTORS) * c.pitch + i % TILE_VECTORS * LANES;
}

// How many lanes of the tile's i-th vector lie within c, or more than a vector has.
INLINE u32 lanes_within(Result c, u32 i) {
  return i / TILE_VECTORS < c.rows ? c.columns - min(c.columns, i % TILE_VECTORS * LANES) : 0;
}

// Only unrolled loops touch `sums`, which keeps it in registers. Rarer and longer work goes through `spill`.
INLINE void multiply_tile(LOCAL const scalar* strip, bool by_steps, LOCAL const vector* panel, u32 depth,
                          Result c) {
  const bool whole = c.rows == TILE_ROWS && c.columns == TILE_COLUMNS;
  vector sums[TILE_SIZE], spill[TILE_SIZE];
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
  UNROLL
  for (u32 i = 0; i < TILE_SIZE; ++i) prefetch_line(place_in_tile(c, i) + TILE_COLUMNS);

  // Each call becomes a loop of its own, with constant offsets.
  if (TILE_VECTORS > 1 && c.columns <= LANES) {
    by_steps ? add_steps(strip, true, panel, 1, depth, sums) : add_steps(strip, false, panel, 1, depth, sums);
  } else {
    by_steps ? add_steps(strip, true, panel, TILE_VECTORS, depth, sums)
             : add_steps(strip, false, panel, TILE_VECTORS, depth, sums);
  }

  if (whole && c.squash == SQUASH_NONE) {
    UNROLL
    for (u32 i = 0; i < TILE_SIZE; ++i) store_lanes(sums[i], place_in_tile(c, i), LANES);
    return;
  }
#if !IS_DOUBLE
  if (whole && c.squash == SQUASH_SOFTSIGN) {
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
    spill[i] = squash(spill[i], c.squash);
#endif
    store_lanes(spill[i], place_in_tile(c, i), lanes_within(c, i));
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
