// What the host tells the kernels of features.cl. The host includes this too.
#pragma once

#include "prelude/prelude.cl"

#define FEATURE_BANDS 32
#define FEATURE_COEFFICIENTS 13
#define FEATURE_COLUMNS 16  // The coefficients, padded to a vector.
#define FEATURE_REACH 30

// What the front end adds to every energy.
#define FEATURE_SILENCE 1e-12f
// Sound this far under the local level, 36 dB, fades from the features.
#define FEATURE_FLOOR 0x1p-12f
// Stands in for silence under a logarithm. After the largest gain it is still lost beside FEATURE_SILENCE.
#define FEATURE_NOTHING 1e-26f

#define CUE_PAUSE 0xFFFFFFFFu

// How one staged frame is made.
typedef struct {
  u32 row;        // Of the recorded energies, or CUE_PAUSE.
  float between;  // How far on towards the next row, which is read only if this is above 0.
  u32 voice;
  u32 grain;  // The row of random factors that makes the noise flicker.
} Cue;

// What happens to each band over a run of cues.
typedef struct {
  float places[FEATURE_BANDS];  // The recorded band that it takes after: from 0 to the last, or between two.
  float gains[FEATURE_BANDS];   // As logarithms.
  float noise[FEATURE_BANDS];
} Voice;

// The frames that may set a frame's level: those within reach, in its recording.
typedef struct {
  u32 first;
  u32 end;
} Surroundings;

typedef struct {
  float cosines[FEATURE_BANDS][FEATURE_COLUMNS];  // With each coefficient's scale.
  float weights[FEATURE_BANDS];
  float fading[2 * FEATURE_REACH + 1];  // By distance, to both sides of the middle.
} CepstrumTables;
