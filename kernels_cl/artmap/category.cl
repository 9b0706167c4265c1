// What a category holds, and how a row changes it.
#pragma once

#include "artmap/group.cl"

// A module's arrays; see Sections.
typedef struct {
  GLOBAL float* window_rows;
  GLOBAL float* window_columns;
  GLOBAL float* moments;
  GLOBAL float* terms;
  GLOBAL float* biases;
  GLOBAL float* volumes;
  GLOBAL u32* counts;
  GLOBAL i32* labels;
  GLOBAL float* bounds;
  GLOBAL float* distances;
  GLOBAL Link* links;
  Module module;
  u32 features;
  u32 stride;
} Art;

INLINE Art art_of(GLOBAL float* arena, Module module, u32 features) {
  const Sections at = sections_of(module, features);
  const Art art = {arena + at.window_rows,
                   arena + at.window_columns,
                   arena + at.moments,
                   arena + at.terms,
                   arena + at.biases,
                   arena + at.volumes,
                   (GLOBAL u32*)(arena + at.counts),
                   (GLOBAL i32*)(arena + at.labels),
                   arena + at.bounds,
                   arena + at.distances,
                   (GLOBAL Link*)(arena + at.links),
                   module,
                   features,
                   stride_of(features)};
  return art;
}

// Where a category starts in `moments` and in `terms`.
INLINE u64 category_at(const Art* art, u32 category) {
  return (u64)category * 2 * art->stride;
}

// Some devices flush denormals and some do not, so nothing is allowed near them.
#define NEGLIGIBLE 9.094947e-13f  // 2^-40
#define without_dust(x, zero) ((x) > -NEGLIGIBLE && (x) < NEGLIGIBLE ? (zero) : (x))

// What follows from a category's count, once it includes the row in hand.
typedef struct {
  float inverse;
  float kept;  // (count - 1) / count
  float added_variance;
} Weights;

INLINE Weights weights_of(const Art* art, u32 count) {
  const Weights weights = {1.0f / (float)count, (float)(count - 1) / (float)count,
                           count == 1 ? art->module.first_variance : art->module.added_variance};
  return weights;
}

INLINE real variance_of(real squares, Weights weights) {
  return fma(squares, (real)weights.inverse, (real)weights.added_variance);
}

// Q + (x - mean)(x - new mean), in a form that cannot fall.
INLINE real squares_after(const Art* art, GLOBAL const float* moments, GLOBAL const float* row, u32 feature,
                          Weights weights) {
  const real offset = real_at(row + feature) - real_at(moments + feature);
  const real squares = fma(offset * offset, (real)weights.kept, real_at(moments + art->stride + feature));
  return squares < NEGLIGIBLE ? (real)0.0f : squares;
}

INLINE wide fixed_log(real x) {
  return to_wide(to_whole(real_log(x) * LOG_SCALE));
}

// A part of a log volume.
INLINE wide log_variances(const Art* art, u32 feature, real squares, Weights weights) {
  return fixed_log((i32)feature + lane_numbers() < (i32)art->features ? variance_of(squares, weights)
                                                                      : (real)1.0f);
}

INLINE float volume_of(i64 logs) {
  return (float)logs * (1.0f / LOG_SCALE);
}

// The log volume if the category, of `count` rows, learnt `row`. An unused one is all zeros.
INLINE float group_volume_after(const Art* art, u32 category, u32 count, GLOBAL const float* row,
                                LOCAL i64* scratch) {
  GLOBAL const float* moments = art->moments + category_at(art, category);
  const Weights weights = weights_of(art, count + 1);
  wide logs = 0;
  FOR_OWN (feature, art->features) {
    logs += log_variances(art, feature, squares_after(art, moments, row, feature, weights), weights);
  }
  return volume_of(group_sum(lanes_total(logs), scratch));
}

// A little less than that, by one item alone, with a logarithm for every four features.
// Its bits depend on the shape, but it only rules out what the exact volume would.
INLINE float bound_volume_after(const Art* art, u32 category, GLOBAL const float* row) {
  GLOBAL const float* moments = art->moments + category_at(art, category);
  const Weights weights = weights_of(art, art->counts[category] + 1);
  const float scale = 1.0f / weights.added_variance;  // No factor is below 1, so no product underflows.
  const u32 products = SHAPE_CPU ? 1 : 4;
  wide logs = 0;
  for (u32 first = 0; first < art->stride; first += products * 4 * LANES) {
    UNROLL
    for (u32 part = 0; part < products; ++part) {
      real product = 1.0f;
      UNROLL
      for (u32 factor = 0; factor < 4; ++factor) {
        const u32 feature = first + (part * 4 + factor) * LANES;
        if (SHAPE_CPU && feature >= art->stride) continue;
        product *= variance_of(squares_after(art, moments, row, feature, weights), weights) * scale;
      }
      logs += fixed_log(product < 1e38f ? product : (real)1e38f);
    }
  }
  const i64 rounding = 64;  // For each feature; the two ways differ by at most 25.
  const i64 least_log = (i64)(exact_log(weights.added_variance) * LOG_SCALE);
  return volume_of(lanes_total(logs) + least_log * art->features - rounding * art->stride);
}

INLINE void store_terms(const Art* art, u32 category, u32 feature, real mean, real squares, Weights weights) {
  GLOBAL float* terms = art->terms + category_at(art, category) + feature;
  const real scale = (i32)feature + lane_numbers() < (i32)art->features
                         ? sqrt(0.5f / variance_of(squares, weights))
                         : (real)0.0f;
  real_at(terms) = scale;
  real_at(terms + art->stride) = -(mean * scale);
}

INLINE void store_size(const Art* art, u32 category, u32 count, float volume) {
  art->counts[category] = count;
  art->volumes[category] = volume;
  art->biases[category] = fma(-0.5f, volume, exact_log((float)count));
}

// The category, of `count` rows, learns `row`, and so comes to `volume`.
INLINE void group_absorb(const Art* art, u32 category, u32 count, float volume, GLOBAL const float* row) {
  GLOBAL float* moments = art->moments + category_at(art, category);
  const Weights weights = weights_of(art, count + 1);
  FOR_OWN (feature, art->features) {
    const real squares = squares_after(art, moments, row, feature, weights);
    const real before = real_at(moments + feature);
    const real moved = fma(real_at(row + feature) - before, (real)weights.inverse, before);
    const real mean = without_dust(moved, (real)0.0f);
    real_at(moments + feature) = mean;
    real_at(moments + art->stride + feature) = squares;
    store_terms(art, category, feature, mean, squares, weights);
  }
  if (item_index(0) == 0) store_size(art, category, count + 1, volume);
}
