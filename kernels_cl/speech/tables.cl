// The index tables that the host passes to the network's kernels. The host includes this too.
#pragma once

#include "prelude/prelude.cl"

// The rows of the layer below that a row is made from. In a window, `skipped` rows of zeros come before them.
typedef struct {
  u32 first;
  u32 count;
  u32 skipped;
} Sources;

// A row of the layer above that was computed from a given row, and the factor on its derivatives.
typedef struct {
  u32 row;
  float weight;
} Consumer;

// Sums of losses and of gradients are whole multiples of 2^-24. A term is at most 2^24, so 2^15 of them fit.
#define FIXED_SCALE 0x1p24f
#define FIXED_LIMIT 0x1p24f

// See spectral.cl.
#define TILE_POINTS 64
#define SPECTRAL_CHANNELS 14
#define TILES_PER_BLOCK 64

// Rows that an item of speech_loss sums before its atomic addition.
#define LOSS_ROWS_PER_ITEM 16
