// How a group holds its frames. In the cpu shape it is one item, and a `value` has a lane for each of 16 frames.
// In the gpu shape its items share one frame in local memory.
#pragma once

#include "prelude/prelude.cl"

#define PADDED_WINDOW ((WINDOW + 3) / 4 * 4)

#if SHAPE_CPU

typedef float16 value;
#define SHARED
#define SHARED_ARRAY
#define FOR_OWN(index, first, end) for (u32 index = first; index < (end); ++index)
#define next_step()

// Written as a select of whole vectors, this is one shuffle. PoCL would build a vector literal lane by lane.
INLINE value in_pairs(value a, value b) {
  return (int16)(1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0) != 0 ? a : b;
}

INLINE value evens(value a, value b) {
  return in_pairs(a.s020246468a8acece, b.s020246468a8acece);
}

INLINE value odds(value a, value b) {
  return in_pairs(a.s131357579b9bdfdf, b.s131357579b9bdfdf);
}

// Each quarter of the four rows is a 4 x 4 matrix. Shuffles within quarters are the cheap ones.
INLINE void transpose_quarters(const value* rows, value* columns) {
  columns[0] = evens(evens(rows[0], rows[1]), evens(rows[2], rows[3]));
  columns[1] = evens(odds(rows[0], rows[1]), odds(rows[2], rows[3]));
  columns[2] = odds(evens(rows[0], rows[1]), evens(rows[2], rows[3]));
  columns[3] = odds(odds(rows[0], rows[1]), odds(rows[2], rows[3]));
}

// PoCL splits vload4 into several loads, but not this.
typedef struct __attribute__((packed, aligned(4))) {
  float4 all;
} Unaligned;

INLINE float4 four_at(GLOBAL const float* from) {
  return ((GLOBAL const Unaligned*)from)->all;
}

// Reads PADDED_WINDOW samples of each frame.
INLINE void load_frames(GLOBAL const float* sound, GLOBAL const u32* starts, value* samples) {
  starts += group_index(0) * 16;
  NO_UNROLL
  for (u32 first = 0; first < WINDOW; first += 4, sound += 4) {
    value rows[4];
    UNROLL
    for (u32 i = 0; i < 4; ++i) {
      rows[i] = (value)(four_at(sound + starts[i]), four_at(sound + starts[i + 4]),
                        four_at(sound + starts[i + 8]), four_at(sound + starts[i + 12]));
    }
    transpose_quarters(rows, samples + first);
  }
}

INLINE void store_frames(const value* bands, GLOBAL float* energies) {
  GLOBAL float4* to = (GLOBAL float4*)(energies + group_index(0) * 16 * BANDS);
  NO_UNROLL
  for (u32 first = 0; first < BANDS; first += 4, ++to) {
    value rows[4];
    transpose_quarters(bands + first, rows);
    UNROLL
    for (u32 i = 0; i < 4; ++i) {
      to[i * (BANDS / 4)] = rows[i].s0123;
      to[(i + 4) * (BANDS / 4)] = rows[i].s4567;
      to[(i + 8) * (BANDS / 4)] = rows[i].s89ab;
      to[(i + 12) * (BANDS / 4)] = rows[i].scdef;
    }
  }
}

#else

typedef float value;
#define SHARED LOCAL
#define SHARED_ARRAY LOCAL_ARRAY
#define FOR_OWN(index, first, end) for (u32 index = first + item_index(0); index < (end); index += GROUP_SIZE)
#define next_step() group_barrier()

INLINE void load_frames(GLOBAL const float* sound, GLOBAL const u32* starts, LOCAL value* samples) {
  FOR_OWN (i, 0, WINDOW) samples[i] = sound[starts[group_index(0)] + i];
}

INLINE void store_frames(LOCAL const value* bands, GLOBAL float* energies) {
  FOR_OWN (band, 0, BANDS) energies[group_index(0) * BANDS + band] = bands[band];
}

#endif
