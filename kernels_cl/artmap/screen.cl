// When the best category fails, many others may too. Screening rules them out side by side, by a bound on their
// volume that is cheaper than the volume itself. The bound's bits depend on the shape, but no result does.
#pragma once

#include "artmap/category.cl"

// Bounds are added as multiples of 1 / BOUND_SCALE, rounded down, which 32 bits hold for any number of features.
#define BOUND_SCALE 2048.0f
// The features that an item takes at a time.
#define SLICE (SHAPE_CPU ? SPAN : 16)

// The log of the product of the slice's variances after learning, each over the least there can be.
// Four share a logarithm; no factor is below 1, so no product underflows.
INLINE u32 slice_bound(const Art* art, u32 category, GLOBAL const float* row, u32 first) {
  GLOBAL const float* moments = art->moments + category_at(art, category);
  const Weights weights = weights_of(art, art->counts[category] + 1);
  const float scale = art->module.added_variance_inverse * weights.inverse;
  real logs = 0.0f;
  UNROLL
  for (u32 part = 0; part < SLICE / (4 * LANES); ++part) {
    const u32 start = first + part * 4 * LANES;
    if (SHAPE_CPU && start >= art->stride) break;
    real product = 1.0f;
#if SHAPE_CPU
    for (u32 feature = start; feature < least(start + 4 * LANES, art->stride); feature += LANES) {
      product *= fma(squares_after(art, moments, row, feature, weights), (real)scale, (real)1.0f);
    }
#else
    const Four x = *(GLOBAL const Four*)(row + start);
    const Four means = *(GLOBAL const Four*)(moments + start);
    const Four squares = *(GLOBAL const Four*)(moments + art->stride + start);
    UNROLL
    for (u32 i = 0; i < 4; ++i)
      product *= fma(grown_squares(squares.at[i], x.at[i] - means.at[i], weights), scale, 1.0f);
#endif
    logs += real_log(product < 1e38f ? product : (real)1e38f);
  }
  return (u32)lanes_total(to_wide(to_whole(logs * BOUND_SCALE)));
}

// Raises the bounds of the first `count` categories in art->due, whose due_logs are 0.
INLINE void group_screen(const Art* art, u32 count, GLOBAL const float* row) {
  const u32 slices = (art->stride + SLICE - 1) / SLICE;
  // So many neighbours share a category.
  const u32 sharing = least(GROUP_SIZE, 1u << (31 - leading_zeros(slices)));
  for (u32 entry = item_index(0) / sharing; entry < count; entry += GROUP_SIZE / sharing) {
    u32 logs = 0;
    for (u32 slice = item_index(0) % sharing; slice < slices; slice += sharing) {
      logs += slice_bound(art, art->due[entry], row, slice * SLICE);
    }
    shared_add(art->due_logs + entry, logs);
  }
  group_meet();
  for (u32 entry = item_index(0); entry < count; entry += GROUP_SIZE) {
    GLOBAL float* bound = art->bounds + art->due[entry];
    const float after = fma((float)art->due_logs[entry], 1.0f / BOUND_SCALE, art->module.bound_start);
    if (after > *bound) *bound = after;
  }
}
