// What every computation of a distance shares. It is half the squared Mahalanobis distance.
#pragma once

#include "artmap/category.cl"

// A block's sum starts here, and so is never denormal.
#define BLOCK_START NEGLIGIBLE

// The padding past the last feature adds zero.
INLINE real add_distance(real sum, real x, float scale, float shift) {
  const real scaled = fma(x, (real)scale, (real)shift);
  return fma(scaled, scaled, sum);
}

INLINE u32 span_end(const Art* art, u32 span) {
  return least((span + 1) * SPAN, art->features);
}

INLINE GLOBAL float* window_distances(const Art* art, u32 span, u32 row) {
  return art->distances + (u64)(span * WINDOW + row) * art->module.capacity;
}
