// The tables that the host passes to features.cl. The host includes this too.
#pragma once

#include "prelude/prelude.cl"

#define FEATURE_BANDS 32
#define FEATURE_COEFFICIENTS 13
#define FEATURE_COLUMNS 16  // The coefficients, padded to a vector.
#define FEATURE_REACH 30

// What the front end adds to every energy.
#define FEATURE_SILENCE 1e-12f
// Sound this far under the local level (36 dB) fades from the features.
#define FEATURE_FLOOR 0x1p-12f
// Replaces 0 under a logarithm. Even after the largest gain, it is negligible beside FEATURE_SILENCE.
#define FEATURE_NOTHING 1e-26f

#define PAUSE_ROW 0xFFFFFFFFu

// How one augmented frame is made.
typedef struct {
  u32 row;        // Of the recorded energies, or PAUSE_ROW.
  float between;  // The weight of the next row, which is read only if this is above 0.
  u32 effect;
  u32 noise_row;  // The row of random factors that multiplies the noise.
} FrameRecipe;

// The changes to each band, which consecutive recipes share.
typedef struct {
  float warp[FEATURE_BANDS];   // The recorded band to read, from 0 to the last. A fraction interpolates.
  float gains[FEATURE_BANDS];  // As logarithms.
  float noise[FEATURE_BANDS];
} BandEffects;

// The frames that may set a frame's level: those within reach, in its recording.
typedef struct {
  u32 first;
  u32 end;
} Neighbours;

typedef struct {
  float cosines[FEATURE_BANDS][FEATURE_COLUMNS];  // With each coefficient's scale.
  float weights[FEATURE_BANDS];
  float decay[2 * FEATURE_REACH + 1];  // By distance, to both sides of the middle.
} CepstrumTables;
