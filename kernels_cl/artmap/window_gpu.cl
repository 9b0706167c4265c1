// Scores a window of rows in the gpu shape: an item has a row, and a category's terms are broadcast from local
// memory. Fetching them together costs one wait for a block, where each item's own loads would cost dozens.
#pragma once

#include "artmap/category.cl"

// A warp scores two categories, so that each of its items fetches one Four of their terms for a block.
#define RUN_GRAIN (2 * WARPS)
#define BLOCK_FOURS (BLOCK / 4)
#define COLUMN_LOADS ((BLOCK * WINDOW / 4 + GROUP_SIZE - 1) / GROUP_SIZE)

typedef union {
  struct {
    Four columns[COLUMN_LOADS * GROUP_SIZE];
    Four terms[WARPS][2 * 2][BLOCK_FOURS];
  } window;
  struct {
    Four terms[2][SPAN / 4];
    float blocks[SPAN / BLOCK][WINDOW];
  } category;
} WindowScratch;

// Adds 16 features, the unit of padding. `x` holds the item's row.
INLINE float add_sixteen(float sum, const float* x, LOCAL const Four* scales, LOCAL const Four* shifts) {
  UNROLL
  for (u32 i = 0; i < 4; ++i) {
    const Four scale = scales[i], shift = shifts[i];
    UNROLL
    for (u32 f = 0; f < 4; ++f) sum = add_distance(sum, x[4 * i + f], scale.at[f], shift.at[f]);
  }
  return sum;
}

// An item's part of the next block, prefetched into registers. Beyond the padding it is never used.
typedef struct {
  Four columns[COLUMN_LOADS];
  Four terms;
} BlockPart;

INLINE BlockPart fetch_block(const Art* art, u32 category, u32 first) {
  BlockPart part;
  UNROLL
  for (u32 i = 0; i < COLUMN_LOADS; ++i) {
    const u32 index = first * WINDOW + 4 * (i * GROUP_SIZE + item_index(0));
    part.columns[i] = *(GLOBAL const Four*)(art->window_columns + least(index, art->stride * WINDOW - 4));
  }
  const u32 feature = least(first + index_in_warp() % BLOCK_FOURS * 4, art->stride - 4);
  part.terms = *(GLOBAL const Four*)(art->terms + category_at(art, category) +
                                     index_in_warp() / BLOCK_FOURS * art->stride + feature);
  return part;
}

// `first` is even.
INLINE void group_score_window(const Art* art, u32 span, u32 first, u32 end, LOCAL WindowScratch* scratch) {
  const u32 warp = warp_index();
  const u32 row = index_in_warp();
  for (u32 start = first; start < end; start += RUN_GRAIN) {
    const bool used = start + 2 * warp < end;
    const u32 category = used ? start + 2 * warp : start;
    float totals[2] = {0.0f, 0.0f};
    u32 feature = span * SPAN;
    BlockPart part = fetch_block(art, category, feature);
    do {
      UNROLL
      for (u32 i = 0; i < COLUMN_LOADS; ++i)
        scratch->window.columns[i * GROUP_SIZE + item_index(0)] = part.columns[i];
      scratch->window.terms[warp][row / BLOCK_FOURS][row % BLOCK_FOURS] = part.terms;
      group_barrier();
      if (feature + BLOCK < span_end(art, span)) part = fetch_block(art, category, feature + BLOCK);
      float sums[2] = {BLOCK_START, BLOCK_START};
      NO_UNROLL
      for (u32 done = 0; done < least(BLOCK, art->features - feature); done += 16) {
        float x[16];
        UNROLL
        for (u32 f = 0; f < 16; ++f)
          x[f] = scratch->window.columns[(done + f) * (WINDOW / 4) + row / 4].at[row % 4];
        UNROLL
        for (u32 c = 0; c < 2; ++c) {
          sums[c] = add_sixteen(sums[c], x, scratch->window.terms[warp][2 * c] + done / 4,
                                scratch->window.terms[warp][2 * c + 1] + done / 4);
        }
      }
      totals[0] += sums[0];
      totals[1] += sums[1];
      feature += BLOCK;
      group_barrier();
    } while (feature < span_end(art, span));
    GLOBAL float* to = window_distances(art, span, row) + category;
    if (used) {
      to[0] = totals[0];
      to[1] = totals[1];
    }
  }
}

// The category learns `row`, and is scored again, with a warp for each block.
INLINE void group_update(const Art* art, u32 category, Weights weights, GLOBAL const float* row,
                         LOCAL WindowScratch* scratch) {
  u32 span = 0;
  do {
    const u32 first = span * SPAN;
    const u32 length = least(SPAN, art->stride - first);
    FOR_OWN (feature, length) {
      const Terms terms = learn_features(art, category, first + feature, weights, row);
      scratch->category.terms[0][feature / 4].at[feature % 4] = terms.scale;
      scratch->category.terms[1][feature / 4].at[feature % 4] = terms.shift;
    }
    group_sync();
    for (u32 start = warp_index() * BLOCK; start < length; start += WARPS * BLOCK) {
      GLOBAL const float* columns = art->window_columns + (first + start) * WINDOW + index_in_warp();
      float sum = BLOCK_START;
      UNROLL
      for (u32 done = 0; done < BLOCK; done += 16) {
        if (start + done >= length) continue;
        float x[16];
        UNROLL
        for (u32 f = 0; f < 16; ++f) x[f] = columns[(done + f) * WINDOW];
        sum = add_sixteen(sum, x, scratch->category.terms[0] + (start + done) / 4,
                          scratch->category.terms[1] + (start + done) / 4);
      }
      scratch->category.blocks[start / BLOCK][index_in_warp()] = sum;
    }
    group_barrier();
    if (warp_index() == 0) {
      float total = 0.0f;
      UNROLL
      for (u32 block = 0; block < SPAN / BLOCK; ++block)
        total += block * BLOCK < length ? scratch->category.blocks[block][index_in_warp()] : 0.0f;
      window_distances(art, span, index_in_warp())[category] = total;
    }
    group_sync();
  } while (++span < spans_of(art->features));
}
