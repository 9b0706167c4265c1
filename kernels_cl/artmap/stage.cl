#pragma once

#include "artmap/category.cl"

#define MAX_MAGNITUDE 1048576.0f  // Examples::max_magnitude

// Lays `count` rows out by feature, as a window's columns, and if `copy` is set also by row, in `art`.
// Row i is order[i], or without `copy` just i. The first row fills what is left of the window.
// Returns whether the item met only numbers.
INLINE bool group_stage(const Art* art, GLOBAL const float* rows, GLOBAL const u32* order, u32 count,
                        bool copy, GLOBAL float* columns) {
  bool finite = true;
  const u32 at_once = SHAPE_CPU ? 4 : 16;
  NO_UNROLL
  for (u32 first = 0; first < WINDOW; first += at_once) {
    for (u32 feature = item_index(0); feature < art->features; feature += GROUP_SIZE) {
      Four fours[4];
      UNROLL
      for (u32 i = 0; i < at_once; ++i) {
        const u32 row = first + i < count ? first + i : 0;
        fours[i / 4].at[i % 4] = rows[(u64)(copy ? order[row] : row) * art->features + feature];
      }
      issue_loads();
      UNROLL
      for (u32 i = 0; i < at_once; ++i) {
        const float x = fours[i / 4].at[i % 4];
        finite &= (bits_of(x) & 0x7F800000) != 0x7F800000;
        const float above = x > -MAX_MAGNITUDE ? x : -MAX_MAGNITUDE;
        const float within = above < MAX_MAGNITUDE ? above : MAX_MAGNITUDE;
        const float tame = without_dust(within, 0.0f);
        fours[i / 4].at[i % 4] = tame;
        if (copy) art->window_rows[(first + i) * art->stride + feature] = tame;
        if (i % 4 == 3) *(GLOBAL Four*)(columns + (u64)feature * WINDOW + first + i - 3) = fours[i / 4];
      }
    }
  }
  return finite;
}
