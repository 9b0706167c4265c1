// When the best category fails, many others may too. Screening rules them out side by side, by a bound on their
// volume that is cheaper than the volume itself. The bound's bits depend on the shape, but no result does.
#pragma once

#include "artmap/category.cl"

// A growth is a variance after learning, over the least there can be. None is below 1, so no product of them
// underflows, and one that overflows still gives a lower bound.
typedef struct {
  float of_squares;
  float of_offset;
} GrowthRates;

INLINE GrowthRates growth_rates(const Art* art, u32 count) {
  const Weights weights = weights_of(art, count + 1);
  const float rate = art->module.added_variance_inverse * weights.inverse;
  const GrowthRates rates = {rate, rate * weights.kept};
  return rates;
}

INLINE real growth(GrowthRates rates, real squares, real offset) {
  return fma(offset * offset, (real)rates.of_offset, fma(squares, (real)rates.of_squares, (real)1.0f));
}

// A float's bits are a lower bound on its logarithm, by less than 0.09 of a doubling; four growths share that
// loss. The unit is LOG_STEP, in which 32 bits hold the sum for any number of features.
#define LOG_STEP 0.000676901f  // Just under ln 2 / 1024.
#define rough_log(product) ((whole_bits(product) - 0x3F800000) >> 13)

// slice_logs gives the logs of the growths in one of a category's `slices`.
#if SHAPE_CPU
#define SLICE SPAN

INLINE u32 slice_logs(const Art* art, u32 category, GLOBAL const float* row, u32 slice, u32 slices) {
  const GrowthRates rates = growth_rates(art, art->counts[category]);
  GLOBAL const float* means = art->moments + category_at(art, category);
  GLOBAL const float* squares = means + art->stride;
  const u64 end = least((slice + 1) * SLICE, art->stride);
  u64 feature = slice * SLICE;
  whole logs = 0;
#define GROWTH(at) growth(rates, real_at(squares + (at)), real_at(row + (at)) - real_at(means + (at)))
  for (; feature + 4 * LANES <= end; feature += 4 * LANES) {
    logs += rough_log((GROWTH(feature) * GROWTH(feature + LANES)) *
                      (GROWTH(feature + 2 * LANES) * GROWTH(feature + 3 * LANES)));
  }
  real product = 1.0f;
  for (; feature < end; feature += LANES) product *= GROWTH(feature);
#undef GROWTH
  return (u32)lanes_total(to_wide(logs + rough_log(product)));
}
#else
#define SLICE 16

// Slices interleave, so that neighbours read neighbouring words.
INLINE u32 slice_logs(const Art* art, u32 category, GLOBAL const float* row, u32 slice, u32 slices) {
  GLOBAL const Four* moments = (GLOBAL const Four*)(art->moments + category_at(art, category));
  const u32 count = art->counts[category];
  Four x[4], means[4], squares[4];
  UNROLL
  for (u32 i = 0; i < 4; ++i) {
    x[i] = ((GLOBAL const Four*)row)[i * slices + slice];
    means[i] = moments[i * slices + slice];
    squares[i] = moments[(4 + i) * slices + slice];
  }
  issue_loads();
  const GrowthRates rates = growth_rates(art, count);
  u32 logs = 0;
  UNROLL
  for (u32 i = 0; i < 4; ++i) {
    float product = 1.0f;
    UNROLL
    for (u32 f = 0; f < 4; ++f) product *= growth(rates, squares[i].at[f], x[i].at[f] - means[i].at[f]);
    logs += rough_log(product);
  }
  return logs;
}
#endif

// Raises the bounds of the first `count` categories in art->due, whose due_logs are 0.
INLINE void group_screen(const Art* art, u32 count, GLOBAL const float* row) {
  const u32 slices = (art->stride + SLICE - 1) / SLICE;
  // So many neighbours share a category.
  const u32 sharing = least(GROUP_SIZE, 1u << (31 - leading_zeros(slices)));
  for (u32 entry = item_index(0) / sharing; entry < count; entry += GROUP_SIZE / sharing) {
    u32 logs = 0;
    for (u32 slice = item_index(0) % sharing; slice < slices; slice += sharing) {
      logs += slice_logs(art, art->due[entry], row, slice, slices);
    }
    shared_add(art->due_logs + entry, logs);
  }
  group_meet();
  for (u32 entry = item_index(0); entry < count; entry += GROUP_SIZE) {
    GLOBAL float* bound = art->bounds + art->due[entry];
    const float after = fma((float)art->due_logs[entry], LOG_STEP, art->module.bound_start);
    if (after > *bound) *bound = after;
  }
}
