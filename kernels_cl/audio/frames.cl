// How a group holds its frames. In the cpu shape it is one item, and a `value` has a lane for each of 16 frames.
// In the gpu shape its items share one frame in local memory.
#pragma once

#include "prelude/prelude.cl"

#define PADDED_WINDOW ((WINDOW + 15) / 16 * 16)

#if SHAPE_CPU

typedef float16 value;
#define SHARED
#define SHARED_ARRAY
#define FOR_OWN(index, first, end) for (u32 index = first; index < (end); ++index)
#define next_step()

INLINE void transpose(value rows[16]) {
  UNROLL
  for (u32 round = 0; round < 4; ++round) {
    value dealt[16];
    UNROLL
    for (u32 i = 0; i < 8; ++i) {
      dealt[i] = (value)(rows[2 * i].even, rows[2 * i + 1].even);
      dealt[i + 8] = (value)(rows[2 * i].odd, rows[2 * i + 1].odd);
    }
    UNROLL
    for (u32 i = 0; i < 16; ++i) rows[i] = dealt[i];
  }
}

// PoCL's vload16 comes in parts.
typedef struct __attribute__((packed, aligned(4))) {
  value all;
} Unaligned;

// Reads up to PADDED_WINDOW samples of each frame.
INLINE void load_frames(GLOBAL const float* sound, GLOBAL const u32* starts, value* samples) {
  NO_UNROLL
  for (u32 first = 0; first < WINDOW; first += 16) {
    value rows[16];
    UNROLL
    for (u32 i = 0; i < 16; ++i)
      rows[i] = ((GLOBAL const Unaligned*)(sound + starts[group_index(0) * 16 + i] + first))->all;
    transpose(rows);
    UNROLL
    for (u32 i = 0; i < 16; ++i) samples[first + i] = rows[i];
  }
}

INLINE void store_frames(const value* bands, GLOBAL float* energies) {
  NO_UNROLL
  for (u32 first = 0; first < BANDS; first += 16) {
    value rows[16];
    UNROLL
    for (u32 i = 0; i < 16; ++i) rows[i] = bands[first + i];
    transpose(rows);
    UNROLL
    for (u32 i = 0; i < 16; ++i)
      *(GLOBAL value*)(energies + (group_index(0) * 16 + i) * BANDS + first) = rows[i];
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
