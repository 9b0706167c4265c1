// From band energies to a network's inputs; docs/features.md gives the formulas. An item takes whole frames,
// FRAMES_PER_ITEM of them, and goes over their bands a `real` at a time.
#include "common/activation.cl"
#include "speech/feature_tables.cl"

#define REAL_LANES (SHAPE_CPU ? 16 : 1)
#define BAND_REALS (FEATURE_BANDS / REAL_LANES)
#define COLUMN_REALS (FEATURE_COLUMNS / REAL_LANES)

#define FOR_FRAMES(frame, frames)                          \
  for (u32 frame = (u32)global_index(0) * FRAMES_PER_ITEM; \
       frame < min(((u32)global_index(0) + 1) * FRAMES_PER_ITEM, frames); ++frame)
#define reals_of(floats) ((GLOBAL const real*)(floats))

typedef union {
  real reals[BAND_REALS];
  float bands[FEATURE_BANDS];
} Spectrum;

INLINE real above_silence(real energy) {
  return energy > FEATURE_SILENCE ? energy - FEATURE_SILENCE : (real)0.0f;
}

INLINE real eighth_root(real x) {
  return sqrt(sqrt(sqrt(x)));
}

// The logarithms of what a cue takes from the recording, between two frames and between two bands.
OUTLINED void recall(Cue cue, GLOBAL const float* recorded, GLOBAL const float* places, Spectrum* warped) {
  GLOBAL const real* before = reals_of(recorded + cue.row * FEATURE_BANDS);
  GLOBAL const real* after = cue.between > 0.0f ? before + BAND_REALS : before;
  Spectrum logs;
  NO_UNROLL
  for (u32 i = 0; i < BAND_REALS; ++i) {
    const real from = real_log(above_silence(before[i]) + FEATURE_NOTHING);
    const real to = real_log(above_silence(after[i]) + FEATURE_NOTHING);
    logs.reals[i] = fma((real)cue.between, to - from, from);
  }
  for (u32 band = 0; band < FEATURE_BANDS; ++band) {
    const i32 below = min((i32)places[band], FEATURE_BANDS - 2);  // Rounds down.
    const float low = logs.bands[below];
    warped->bands[band] = fma(places[band] - (float)below, logs.bands[below + 1] - low, low);
  }
}

// The energies of staged frames.
KERNEL_OF_GROUP(GROUP_SIZE)
features_stage(u32 frames, GLOBAL const Cue* cues, GLOBAL const float* recorded, GLOBAL const Voice* voices,
               GLOBAL const float* grains, GLOBAL float* energies) {
  FOR_FRAMES(frame, frames) {
    const Cue cue = cues[frame];
    GLOBAL const Voice* voice = voices + cue.voice;
    Spectrum warped;
    if (cue.row != CUE_PAUSE) recall(cue, recorded, voice->places, &warped);
    NO_UNROLL
    for (u32 i = 0; i < BAND_REALS; ++i) {
      real energy = reals_of(voice->noise)[i] * reals_of(grains + cue.grain * FEATURE_BANDS)[i];
      if (cue.row != CUE_PAUSE) energy += real_exp(warped.reals[i] + reals_of(voice->gains)[i]);
      ((GLOBAL real*)energies)[frame * BAND_REALS + i] = energy + FEATURE_SILENCE;
    }
  }
}

INLINE real weighted(GLOBAL const CepstrumTables* tables, GLOBAL const float* energies, u32 frame, u32 i) {
  return above_silence(reals_of(energies)[frame * BAND_REALS + i]) * reals_of(tables->weights)[i];
}

// Each frame's mean weighted energy, summed from the lowest band.
KERNEL_OF_GROUP(GROUP_SIZE)
features_loudness(u32 frames, GLOBAL const CepstrumTables* tables, GLOBAL const float* energies,
                  GLOBAL float* loudness) {
  FOR_FRAMES(frame, frames) {
    Spectrum shares;
    for (u32 i = 0; i < BAND_REALS; ++i)
      shares.reals[i] = weighted(tables, energies, frame, i) * (1.0f / FEATURE_BANDS);
    float sum = 0.0f;
    for (u32 band = 0; band < FEATURE_BANDS; ++band) sum += shares.bands[band];
    loudness[frame] = sum;
  }
}

// The coefficients of `frames` frames, of which the first is row `lead` of `energies` and `loudness`.
KERNEL_OF_GROUP(GROUP_SIZE)
features_cepstra(u32 frames, u32 lead, GLOBAL const CepstrumTables* tables,
                 GLOBAL const Surroundings* surroundings, GLOBAL const float* energies,
                 GLOBAL const float* loudness, GLOBAL float* cepstra) {
  FOR_FRAMES(frame, frames) {
    const u32 row = lead + frame;
    const Surroundings around = surroundings[frame];
    float level = FEATURE_SILENCE;
    for (u32 other = around.first; other < around.end; ++other) {
      const float faded = loudness[other] * tables->fading[other + FEATURE_REACH - row];
      level = faded > level ? faded : level;
    }

    Spectrum roots;
    NO_UNROLL
    for (u32 i = 0; i < BAND_REALS; ++i) {
      roots.reals[i] = eighth_root(weighted(tables, energies, row, i) / level + FEATURE_FLOOR) -
                       eighth_root((real)FEATURE_FLOOR);
    }

    Spectrum sums;
    for (u32 i = 0; i < COLUMN_REALS; ++i) sums.reals[i] = (real)0.0f;
    for (u32 band = 0; band < FEATURE_BANDS; ++band) {
      for (u32 i = 0; i < COLUMN_REALS; ++i)
        sums.reals[i] = fma((real)roots.bands[band], reals_of(tables->cosines[band])[i], sums.reals[i]);
    }
    for (u32 k = 0; k < FEATURE_COEFFICIENTS; ++k) cepstra[frame * FEATURE_COEFFICIENTS + k] = sums.bands[k];
  }
}
