// What a category holds, and how a row changes it.
#pragma once

#include "artmap/fold.cl"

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
  GLOBAL u32* due;
  GLOBAL u32* due_logs;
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
                   (GLOBAL u32*)(arena + at.due),
                   (GLOBAL u32*)(arena + at.due_logs),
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
#define without_dust(x, zero) (fabs(x) < NEGLIGIBLE ? (zero) : (x))

// What follows from a category's count, once it includes the row in hand.
typedef struct {
  float inverse;
  float kept;  // (count - 1) / count
  float added_variance;
} Weights;

INLINE Weights weights_of(const Art* art, u32 count) {
  const float inverse = 1.0f / (float)count;
  const Weights weights = {inverse, 1.0f - inverse,
                           count == 1 ? art->module.first_variance : art->module.added_variance};
  return weights;
}

INLINE real variance_of(real squares, Weights weights) {
  return fma(squares, (real)weights.inverse, (real)weights.added_variance);
}

// Q + (x - mean)(x - new mean), in a form that cannot fall.
INLINE real grown_squares(real squares, real offset, Weights weights) {
  const real grown = fma(offset * offset, (real)weights.kept, squares);
  return grown < NEGLIGIBLE * NEGLIGIBLE ? (real)0.0f : grown;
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

// Some features of a row, beside a category's.
typedef struct {
  real offset;  // From the mean.
  real mean;
  real squares;
} Moments;

INLINE Moments moments_of(const Art* art, u32 category, u32 feature, GLOBAL const float* row) {
  GLOBAL const float* from = art->moments + category_at(art, category) + feature;
  const Moments moments = {real_at(row + feature) - real_at(from), real_at(from),
                           real_at(from + art->stride)};
  return moments;
}

// The item's first, which it may ask for well before it needs them.
INLINE Moments first_moments(const Art* art, u32 category, GLOBAL const float* row) {
  return moments_of(art, category, least(item_index(0) * LANES, art->stride - LANES), row);
}

// The log volume if the category learnt `row`. An unused one is all zeros.
INLINE float group_volume_after(const Art* art, u32 category, Weights weights, GLOBAL const float* row,
                                Moments first, LOCAL i64* scratch) {
  wide logs = 0;
  FOR_OWN (feature, art->features) {
    const Moments moments = feature < GROUP_SIZE * LANES ? first : moments_of(art, category, feature, row);
    logs += log_variances(art, feature, grown_squares(moments.squares, moments.offset, weights), weights);
  }
  return volume_of(group_sum(lanes_total(logs), scratch));
}

typedef struct {
  real scale;
  real shift;
} Terms;

INLINE Terms store_terms(const Art* art, u32 category, u32 feature, real mean, real squares,
                         Weights weights) {
  const real scale = sqrt(0.5f / variance_of(squares, weights));
  Terms terms;
  terms.scale = (i32)feature + lane_numbers() < (i32)art->features ? scale : (real)0.0f;
  terms.shift = -(mean * terms.scale);
  GLOBAL float* to = art->terms + category_at(art, category) + feature;
  real_at(to) = terms.scale;
  real_at(to + art->stride) = terms.shift;
  return terms;
}

INLINE void store_size(const Art* art, u32 category, u32 count, float volume) {
  art->counts[category] = count;
  art->volumes[category] = volume;
  art->biases[category] = fma(-0.5f, volume, exact_log((float)count));
}

// The category learns these features of `row`.
INLINE Terms absorb(const Art* art, u32 category, u32 feature, Weights weights, GLOBAL const float* row) {
  const Moments before = moments_of(art, category, feature, row);
  const real squares = grown_squares(before.squares, before.offset, weights);
  const real moved = fma(before.offset, (real)weights.inverse, before.mean);
  const real mean = without_dust(moved, (real)0.0f);
  GLOBAL float* to = art->moments + category_at(art, category) + feature;
  real_at(to) = mean;
  real_at(to + art->stride) = squares;
  return store_terms(art, category, feature, mean, squares, weights);
}
