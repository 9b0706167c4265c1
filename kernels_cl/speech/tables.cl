// What the host tells the network's kernels about each row. The host includes this too.
#pragma once

#include "prelude/prelude.cl"

// The rows of the layer below that a row is made from. In a window, `skipped` rows of zeros come before them.
typedef struct {
  u32 first;
  u32 count;
  u32 skipped;
} Sources;

// A row of derivatives that flows back into a row of the layer below.
typedef struct {
  u32 row;
  float weight;
} Tributary;

// Sums of losses and of gradients are whole multiples of 2^-24. A term is at most 2^24, so 2^15 of them fit.
#define FIXED_SCALE 0x1p24f
#define FIXED_LIMIT 0x1p24f

// See spectral.cl.
#define TILE_POINTS 64
#define SPECTRAL_CHANNELS 14
#define TILES_PER_TURN 64

// Rows that a team takes, one after another, in the kernels that do not take just one.
#define ROWS_PER_TURN 16
