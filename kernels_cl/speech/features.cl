// From band energies to a network's inputs; docs/features.md gives the formulas. An item takes FRAMES_PER_ITEM
// whole frames, and goes over their bands one `real` at a time.
#include "common/activation.cl"
#include "speech/feature_tables.cl"

#define BAND_REALS (FEATURE_BANDS / LANES)
#define COLUMN_REALS (FEATURE_COLUMNS / LANES)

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
  return exact_sqrt(exact_sqrt(exact_sqrt(x)));
}

// The log energies that a recipe reads from the recording, interpolated in time and in frequency.
OUTLINED void read_warped(FrameRecipe recipe, GLOBAL const float* recorded, GLOBAL const float* warp,
                          Spectrum* warped) {
  GLOBAL const real* before = reals_of(recorded + recipe.row * FEATURE_BANDS);
  GLOBAL const real* after = recipe.between > 0.0f ? before + BAND_REALS : before;
  Spectrum logs;
  NO_UNROLL
  for (u32 i = 0; i < BAND_REALS; ++i) {
    const real from = real_log(above_silence(before[i]) + FEATURE_NOTHING);
    const real to = real_log(above_silence(after[i]) + FEATURE_NOTHING);
    logs.reals[i] = fma((real)recipe.between, to - from, from);
  }
  for (u32 band = 0; band < FEATURE_BANDS; ++band) {
    const i32 below = min((i32)warp[band], FEATURE_BANDS - 2);  // Rounds down.
    const float low = logs.bands[below];
    warped->bands[band] = fma(warp[band] - (float)below, logs.bands[below + 1] - low, low);
  }
}

// The energies of augmented frames.
KERNEL_OF_GROUP(GROUP_SIZE)
features_augment(u32 frames, GLOBAL const FrameRecipe* recipes, GLOBAL const float* recorded,
                 GLOBAL const BandEffects* effects, GLOBAL const float* noise_factors,
                 GLOBAL float* energies) {
  FOR_FRAMES(frame, frames) {
    const FrameRecipe recipe = recipes[frame];
    GLOBAL const BandEffects* effect = effects + recipe.effect;
    Spectrum warped;
    if (recipe.row != PAUSE_ROW) read_warped(recipe, recorded, effect->warp, &warped);
    NO_UNROLL
    for (u32 i = 0; i < BAND_REALS; ++i) {
      real energy =
          reals_of(effect->noise)[i] * reals_of(noise_factors + recipe.noise_row * FEATURE_BANDS)[i];
      if (recipe.row != PAUSE_ROW) energy += real_exp(warped.reals[i] + reals_of(effect->gains)[i]);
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
                 GLOBAL const Neighbours* neighbours, GLOBAL const float* energies,
                 GLOBAL const float* loudness, GLOBAL float* cepstra) {
  FOR_FRAMES(frame, frames) {
    const u32 row = lead + frame;
    const Neighbours around = neighbours[frame];
    float level = FEATURE_SILENCE;
    for (u32 other = around.first; other < around.end; ++other) {
      const float faded = loudness[other] * tables->decay[other + FEATURE_REACH - row];
      level = faded > level ? faded : level;
    }

    Spectrum roots;
    NO_UNROLL
    for (u32 i = 0; i < BAND_REALS; ++i) {
      roots.reals[i] =
          eighth_root(exact_divide(weighted(tables, energies, row, i), (real)level) + FEATURE_FLOOR) -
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
