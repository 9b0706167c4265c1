// Distances from a window of rows to categories: half the squared Mahalanobis distance, span by span.
#pragma once

#include "artmap/category.cl"

// Categories that an item scores at once, as its registers allow.
#if SHAPE_CPU && defined(__AVX512F__)
#define TOGETHER 4
#else
#define TOGETHER 2
#endif

// A block's sum starts here, and so is never denormal.
#define BLOCK_START NEGLIGIBLE
#define MAX_MAGNITUDE 1048576.0f  // Examples::max_magnitude

INLINE real add_distance(real sum, real x, float scale, float shift) {
  const real scaled = fma(x, (real)scale, (real)shift);
  return fma(scaled, scaled, sum);
}

// Adds one block, from feature `first`, to the totals of the item's rows for `together` categories.
INLINE void add_block(const Art* art, GLOBAL const float* columns, u32 category, u32 together, u32 first,
                      real totals[][ROW_VECTORS]) {
  real sums[TOGETHER][ROW_VECTORS];
  UNROLL
  for (u32 i = 0; i < together * ROW_VECTORS; ++i) sums[i / ROW_VECTORS][i % ROW_VECTORS] = BLOCK_START;

  // A GPU must ask for much at a time to hide the wait. What lies past the last feature adds zero.
  const u32 at_once = SHAPE_CPU ? 4 : 16;
  const u64 fours = art->stride / 4;
  GLOBAL const Four* terms = (GLOBAL const Four*)(art->terms + category_at(art, category) + first);
  GLOBAL const float* x = columns + (u64)first * WINDOW + index_in_team();
  NO_UNROLL
  for (u32 done = 0; done < least(BLOCK, art->features - first); done += at_once) {
    UNROLL
    for (u32 i = 0; i < at_once / 4 * together; ++i) {
      const u32 four = i / together, c = i % together;
      const Four scales = terms[2 * c * fours + four];
      const Four shifts = terms[(2 * c + 1) * fours + four];
      UNROLL
      for (u32 j = 0; j < 4 * ROW_VECTORS; ++j) {
        const u32 f = j / ROW_VECTORS, v = j % ROW_VECTORS;
        sums[c][v] = add_distance(sums[c][v], real_at(x + (4 * four + f) * WINDOW + v * LANES), scales.at[f],
                                  shifts.at[f]);
      }
    }
    terms += at_once / 4;
    x += at_once * WINDOW;
  }
  UNROLL
  for (u32 i = 0; i < together * ROW_VECTORS; ++i) {
    totals[i / ROW_VECTORS][i % ROW_VECTORS] += sums[i / ROW_VECTORS][i % ROW_VECTORS];
  }
}

INLINE u32 span_end(const Art* art, u32 span) {
  return least((span + 1) * SPAN, art->features);
}

INLINE void span_distances(const Art* art, GLOBAL const float* columns, u32 category, u32 together, u32 span,
                           real totals[][ROW_VECTORS]) {
  UNROLL
  for (u32 i = 0; i < together * ROW_VECTORS; ++i) totals[i / ROW_VECTORS][i % ROW_VECTORS] = 0.0f;
  for (u32 first = span * SPAN; first < span_end(art, span); first += BLOCK) {
    add_block(art, columns, category, together, first, totals);
  }
}

// Lays `count` rows out by feature, as a window's columns, and if `copy` is set also by row, in `art`.
// Row i is order[i], or without `copy` just i. Returns whether the item met only numbers.
INLINE bool group_stage(const Art* art, GLOBAL const float* rows, GLOBAL const u32* order, u32 count,
                        bool copy, GLOBAL float* columns) {
  bool finite = true;
  for (u32 first = team_index() * 4; first < WINDOW; first += TEAMS * 4) {
    u64 starts[4];
    UNROLL
    for (u32 i = 0; i < 4; ++i)
      starts[i] = (u64)(copy && first + i < count ? order[first + i] : first + i) * art->features;
    for (u32 feature = index_in_team(); feature < art->stride; feature += TEAM_SIZE) {
      Four four;
      UNROLL
      for (u32 i = 0; i < 4; ++i) {
        const float x = first + i < count && feature < art->features ? rows[starts[i] + feature] : 0.0f;
        finite &= (bits_of(x) & 0x7F800000) != 0x7F800000;
        four.at[i] =
            x > -MAX_MAGNITUDE ? (x < MAX_MAGNITUDE ? without_dust(x, 0.0f) : MAX_MAGNITUDE) : -MAX_MAGNITUDE;
      }
      *(GLOBAL Four*)(columns + (u64)feature * WINDOW + first) = four;
      UNROLL
      for (u32 i = 0; i < 4; ++i) {
        if (copy) art->window_rows[(first + i) * art->stride + feature] = four.at[i];
      }
    }
  }
  return finite;
}
