// The gpu shape of artmap_score_rows. It is tiled as a matrix product is: a group brings 16 features of its rows
// and categories into local memory at a time, and an item keeps 8 rows by 4 categories in registers.
#pragma once

#include "artmap/category.cl"

#define TILE_DEPTH 16
#define TILE_FOURS (TILE_ROWS / 4)
#define ROW_LOADS (TILE_DEPTH * TILE_FOURS / TILE_GROUP)
#define TERM_LOADS (TILE_CATEGORIES * 2 * (TILE_DEPTH / 4) / TILE_GROUP)
#define ITEM_TERMS (4 * 2 * (TILE_DEPTH / 4))

typedef struct {
  Four rows[TILE_DEPTH][TILE_FOURS];
  // An item's four categories, padded to avoid bank conflicts.
  Four terms[TILE_CATEGORIES / 4][ITEM_TERMS + 1];
} Tile;

// An item's part of the next tile, prefetched into registers.
typedef struct {
  u32x4 rows[ROW_LOADS];
  u32x4 terms[TERM_LOADS];
} TilePart;

INLINE void fetch_part(const Art* art, GLOBAL const float* columns, u32 category, u32 feature,
                       TilePart* part) {
  UNROLL
  for (u32 i = 0; i < ROW_LOADS; ++i) {
    const u32 index = i * TILE_GROUP + item_index(0);
    const u32 row = index % TILE_FOURS * 4;
    const u32 line = row / WINDOW * art->stride + feature + index / TILE_FOURS;
    part->rows[i] = *(GLOBAL const u32x4*)(columns + line * WINDOW + row % WINDOW);
  }
  UNROLL
  for (u32 i = 0; i < TERM_LOADS; ++i) {
    const u32 index = i * TILE_GROUP + item_index(0);
    const u32 line = least(2 * category + index / (TILE_DEPTH / 4), 2 * art->module.capacity - 1);
    part->terms[i] =
        *(GLOBAL const u32x4*)(art->terms + (u64)line * art->stride + feature + index % (TILE_DEPTH / 4) * 4);
  }
}

INLINE void place_part(const TilePart* part, LOCAL Tile* tile) {
  UNROLL
  for (u32 i = 0; i < ROW_LOADS; ++i) {
    const u32 index = i * TILE_GROUP + item_index(0);
    *(LOCAL u32x4*)&tile->rows[index / TILE_FOURS][index % TILE_FOURS] = part->rows[i];
  }
  UNROLL
  for (u32 i = 0; i < TERM_LOADS; ++i) {
    const u32 index = i * TILE_GROUP + item_index(0);
    *(LOCAL u32x4*)&tile->terms[index / ITEM_TERMS][index % ITEM_TERMS] = part->terms[i];
  }
}

// The item's rows are two fours, half a tile apart. Two neighbours share their rows, and the next two those two's
// categories: NVIDIA's local memory serves such reads in half the time.
INLINE u32 own_four(u32 which) {
  return item_index(0) / 2 % (TILE_FOURS / 2) + which * (TILE_FOURS / 2);
}

INLINE u32 own_categories(void) {
  return item_index(0) / TILE_FOURS * 2 + item_index(0) % 2;
}

INLINE void add_tile(LOCAL const Tile* tile, float sums[4][8]) {
  NO_UNROLL
  for (u32 four = 0; four < TILE_DEPTH / 4; ++four) {
    Four scales[4], shifts[4];
    UNROLL
    for (u32 c = 0; c < 4; ++c) {
      scales[c] = tile->terms[own_categories()][2 * c * (TILE_DEPTH / 4) + four];
      shifts[c] = tile->terms[own_categories()][(2 * c + 1) * (TILE_DEPTH / 4) + four];
    }
    UNROLL
    for (u32 f = 0; f < 4; ++f) {
      const Four x[2] = {tile->rows[4 * four + f][own_four(0)], tile->rows[4 * four + f][own_four(1)]};
      UNROLL
      for (u32 i = 0; i < 4 * 8; ++i) {
        const u32 c = i / 8, row = i % 8;
        sums[c][row] = add_distance(sums[c][row], x[row / 4].at[row % 4], scales[c].at[f], shifts[c].at[f]);
      }
    }
  }
}

// `columns` and `distances` start at the group's first window, and `distances` at its span too.
INLINE void group_score_tile(const Art* art, GLOBAL const float* columns, u32 span, u32 first_category,
                             GLOBAL float* distances, u64 window_pitch, LOCAL Tile* tiles) {
  float totals[4][8], sums[4][8];
  UNROLL
  for (u32 i = 0; i < 4 * 8; ++i) {
    totals[i / 8][i % 8] = 0.0f;
    sums[i / 8][i % 8] = BLOCK_START;
  }
  const u32 end = span_end(art, span);
  u32 feature = span * SPAN;
  TilePart part;
  fetch_part(art, columns, first_category, feature, &part);
  do {
    LOCAL Tile* tile = tiles + feature / TILE_DEPTH % TILE_BUFFERS;
    place_part(&part, tile);
    group_barrier();
    feature += TILE_DEPTH;
    if (feature < end) fetch_part(art, columns, first_category, feature, &part);
    add_tile(tile, sums);
    if (feature % BLOCK == 0 || feature >= end) {
      UNROLL
      for (u32 i = 0; i < 4 * 8; ++i) {
        totals[i / 8][i % 8] += sums[i / 8][i % 8];
        sums[i / 8][i % 8] = BLOCK_START;
      }
    }
    if (TILE_BUFFERS == 1) group_barrier();
  } while (feature < end);

  UNROLL
  for (u32 i = 0; i < 4 * 2; ++i) {
    const u32 c = i / 2, half_of = i % 2;
    const u32 category = first_category + 4 * own_categories() + c;
    const u32 row = own_four(half_of) * 4;
    const Four four = {{totals[c][4 * half_of], totals[c][4 * half_of + 1], totals[c][4 * half_of + 2],
                        totals[c][4 * half_of + 3]}};
    if (category < art->module.categories) {
      *(GLOBAL Four*)(distances + row / WINDOW * window_pitch + (u64)category * WINDOW + row % WINDOW) = four;
    }
  }
}
