// How the cpu shape copies a block of b and a strip of a into local memory. There they lie densely and in the order
// of their use, so that no pitch can crowd them into a few sets of the cache.
#pragma once

#include "primitives/matrix/operand.cl"

typedef real __attribute__((aligned(sizeof(scalar)))) loose_real;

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

typedef struct {
  real block[BLOCK_VECTORS];  // By panel, step and vector.
  real strip[TILE_ROWS * STRIP_LINE_PITCH / LANES];
} Workspace;

typedef union {
  real whole;
  scalar at[LANES];
} Lanes;

// Zeros follow the first `count` lanes.
INLINE real load_lanes(GLOBAL const scalar* from, i32 count) {
  if (count >= LANES) return *(GLOBAL const loose_real*)from;
  Lanes lanes = {(real)0};
  NO_UNROLL
  for (i32 lane = 0; lane < count; ++lane) lanes.at[lane] = from[lane];
  return lanes.whole;
}

INLINE void store_lanes(real values, GLOBAL scalar* to, i32 count) {
  if (count >= LANES) {
    *(GLOBAL loose_real*)to = values;
    return;
  }
  const Lanes lanes = {values};
  NO_UNROLL
  for (i32 lane = 0; lane < count; ++lane) to[lane] = lanes.at[lane];
}

INLINE u32 vectors_for(u32 count) {
  return (count + LANES - 1) / LANES;
}

// Where the v-th vector of the first step lies in a block. Those of later steps follow TILE_VECTORS apart.
INLINE u32 block_index(u32 v, u32 depth) {
  return v / TILE_VECTORS * depth * TILE_VECTORS + v % TILE_VECTORS;
}

// Lines past the last are zeros.
INLINE void pack_block(Operand b, u32 depth, scalar alpha, LOCAL real* block) {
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
INLINE void pack_strip(Operand a, u32 depth, LOCAL real* strip) {
  if (!a.by_steps) {
    NO_UNROLL
    for (u32 row = 0; row < TILE_ROWS; ++row) {
      GLOBAL const scalar* from = element_of(a, min(row, a.lines - 1), 0);
      LOCAL real* to = strip + row * (STRIP_LINE_PITCH / LANES);
      if (depth < LANES) {
        *to = load_lanes(from, depth);
        continue;
      }
      // The last vector overlaps the one before it.
      for (u32 v = 0; v < depth / LANES; ++v) to[v] = load_lanes(from + v * LANES, LANES);
      *(LOCAL loose_real*)((LOCAL scalar*)to + depth - LANES) = load_lanes(from + depth - LANES, LANES);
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

// Prefetches the steps from `first` up to `end` of the strip that starts at `line`.
INLINE void prefetch_strip(Operand a, u32 line, u32 first, u32 end) {
  if (a.by_steps) {
    // Several strips share a cache line.
    if ((size_t)element_of(a, line + TILE_ROWS - 1, 0) % sizeof(real) >= sizeof(Step)) return;
    for (u32 step = first; step < end; ++step) prefetch_line(element_of(a, line + TILE_ROWS - 1, step));
    return;
  }
  for (u32 v = vectors_for(first); v < vectors_for(end); ++v) {
    UNROLL
    for (u32 row = 0; row < TILE_ROWS; ++row) prefetch_line(element_of(a, line + row, v * LANES));
  }
}
