#pragma once

#include "artmap/category.cl"

#define MAX_MAGNITUDE 1048576.0f  // Examples::max_magnitude

#define is_number(x) ((whole_bits(x) & 0x7F800000) != 0x7F800000)

INLINE real tamed(real x) {
  const real above = x > -MAX_MAGNITUDE ? x : (real)-MAX_MAGNITUDE;
  const real within = above < MAX_MAGNITUDE ? above : (real)MAX_MAGNITUDE;
  return without_dust(within, (real)0.0f);
}

// Lays `count` rows out by feature, as a window's columns, and if `copy` is set also by row, in `art`.
// Row i is order[i], or without `copy` just i. The first row fills what is left of the window.
// Returns whether the item met only numbers.
#if SHAPE_CPU
INLINE bool group_stage(const Art* art, GLOBAL const float* rows, GLOBAL const u32* order, u32 count,
                        bool copy, GLOBAL float* columns) {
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
      finite &= is_number(x);
      if (copy) real_at(art->window_rows + place * art->stride + feature) = tamed(x);
      unpack(tamed(x), each);
      SCALAR_LOOP
      for (u32 lane = 0; lane < used; ++lane) to[lane * WINDOW] = each[lane];
    }
  }
  return all(finite);
}
#else
INLINE bool group_stage(const Art* art, GLOBAL const float* rows, GLOBAL const u32* order, u32 count,
                        bool copy, GLOBAL float* columns) {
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
        finite &= is_number(x);
        const float tame = tamed(x);
        fours[i / 4].at[i % 4] = tame;
        if (copy) art->window_rows[(first + i) * art->stride + feature] = tame;
        if (i % 4 == 3) *(GLOBAL Four*)(columns + (u64)feature * WINDOW + first + i - 3) = fours[i / 4];
      }
    }
  }
  return finite;
}
#endif
