#pragma once

#include "artmap/category.cl"

#define MAX_MAGNITUDE 1048576.0f  // Examples::max_magnitude

#define is_finite(x) ((whole_bits(x) & 0x7F800000) != 0x7F800000)

INLINE real clamped(real x) {
  const real above = x > -MAX_MAGNITUDE ? x : (real)-MAX_MAGNITUDE;
  const real within = above < MAX_MAGNITUDE ? above : (real)MAX_MAGNITUDE;
  return flush_tiny(within, (real)0.0f);
}

// Clamps `count` rows and transposes them into a window's `columns`. With `copy`, row i is rows[order[i]], and is also
// copied to art->window_rows. The first row pads the window. Returns whether all the item's values were finite.
INLINE bool group_transpose(const Art* art, GLOBAL const float* rows, GLOBAL const u32* order, u32 count,
                            bool copy, GLOBAL float* columns) {
#if SHAPE_CPU
  whole finite = -1;
  for (u32 feature = 0; feature < art->features; feature += LANES) {
    const u32 used = least(art->features - feature, LANES);
    for (u32 place = 0; place < WINDOW; ++place) {
      const u32 row = place < count ? place : 0;
      GLOBAL const float* from = rows + (u64)(copy ? order[row] : row) * art->features + feature;
      GLOBAL float* to = columns + (u64)feature * WINDOW + place;
      float each[LANES] = {0.0f};
      SCALAR_LOOP
      for (u32 lane = 0; used < LANES && lane < used; ++lane) each[lane] = from[lane];
      const real x = used < LANES ? pack(each) : pack(from);
      finite &= is_finite(x);
      if (copy) real_at(art->window_rows + place * art->stride + feature) = clamped(x);
      unpack(clamped(x), each);
      SCALAR_LOOP
      for (u32 lane = 0; lane < used; ++lane) to[lane * WINDOW] = each[lane];
    }
  }
  return all(finite);
#else
  bool finite = true;
  NO_UNROLL
  for (u32 first = 0; first < WINDOW; first += 16) {
    for (u32 feature = item_index(0); feature < art->features; feature += GROUP_SIZE) {
      Four fours[4];
      UNROLL
      for (u32 i = 0; i < 16; ++i) {
        const u32 row = first + i < count ? first + i : 0;
        fours[i / 4].at[i % 4] = rows[(u64)(copy ? order[row] : row) * art->features + feature];
      }
      issue_loads();
      UNROLL
      for (u32 i = 0; i < 16; ++i) {
        const float x = fours[i / 4].at[i % 4];
        finite &= is_finite(x);
        const float value = clamped(x);
        fours[i / 4].at[i % 4] = value;
        if (copy) art->window_rows[(first + i) * art->stride + feature] = value;
        if (i % 4 == 3) *(GLOBAL Four*)(columns + (u64)feature * WINDOW + first + i - 3) = fours[i / 4];
      }
    }
  }
  return finite;
#endif
}
