// Scores a window of rows in the cpu shape: the rows are the lanes, and a category's terms are broadcast.
#pragma once

#include "artmap/category.cl"

// Categories that are scored at once, as the registers allow.
#ifdef __AVX512F__
#define TOGETHER 4
#else
#define TOGETHER 2
#endif
// A run of categories is a multiple of this, so that groups share no cache line.
#define RUN_GRAIN 16

typedef u32 WindowScratch;

#define SUMS (TOGETHER * ROW_VECTORS)

// Row vector v of category c is totals[c * ROW_VECTORS + v]. The loops have constant bounds, since PoCL unrolls
// them before it knows `together`.
INLINE void span_distances(const Art* art, GLOBAL const float* columns, u32 category, u32 together, u32 span,
                           real* totals) {
  GLOBAL const float* terms = art->terms + category_at(art, category);
  const u64 stride = art->stride;
  UNROLL
  for (u32 i = 0; i < SUMS; ++i) totals[i] = 0.0f;
  for (u32 first = span * SPAN; first < span_end(art, span); first += BLOCK) {
    real sums[SUMS];
    UNROLL
    for (u32 i = 0; i < SUMS; ++i) sums[i] = BLOCK_START;
    const u64 end = least(first + BLOCK, art->features);
    NO_UNROLL
    for (u64 f = first; f < end; ++f) {
      UNROLL
      for (u32 i = 0; i < SUMS; ++i) {
        const u32 c = i / ROW_VECTORS;
        if (c >= together) continue;
        sums[i] = add_distance(sums[i], real_at(columns + f * WINDOW + i % ROW_VECTORS * LANES),
                               terms[2 * c * stride + f], terms[(2 * c + 1) * stride + f]);
      }
    }
    UNROLL
    for (u32 i = 0; i < SUMS; ++i) totals[i] += sums[i];
  }
}

INLINE void score_categories(const Art* art, u32 category, u32 together, u32 span) {
  real totals[SUMS];
  span_distances(art, art->window_columns, category, together, span, totals);
  float each[SUMS * LANES];
  UNROLL
  for (u32 i = 0; i < SUMS; ++i) unpack(totals[i], each + i * LANES);
  GLOBAL float* to = window_distances(art, span, 0) + category;
  for (u32 row = 0; row < WINDOW; ++row, to += art->module.capacity) {
    UNROLL
    for (u32 c = 0; c < TOGETHER; ++c) {
      if (c < together) to[c] = each[c * WINDOW + row];
    }
  }
}

INLINE void group_score_window(const Art* art, u32 span, u32 first, u32 end, LOCAL WindowScratch* scratch) {
  for (u32 category = first; category < end; category += TOGETHER)
    score_categories(art, category, TOGETHER, span);
}

// The category learns `row`, and is scored again.
INLINE void group_update(const Art* art, u32 category, Weights weights, GLOBAL const float* row,
                         LOCAL WindowScratch* scratch) {
  FOR_OWN (feature, art->features) learn_features(art, category, feature, weights, row);
  for (u32 span = 0; span < spans_of(art->features); ++span) score_categories(art, category, 1, span);
}
