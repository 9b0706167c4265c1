// What the topic kernels read. lib/topics/layout.hpp builds it.
//
// A table has a row for each document or word, and a column for each topic: the prior plus the topic's
// expected count. A row is BLOCKS blocks of DEPTH vectors, padded. BLOCKS is a power of two.
#pragma once

#include "common/fixed.cl"

#define BLOCK (DEPTH * VECTOR)
#define ROW (BLOCKS * BLOCK)
#define FOR_DEPTH(v) \
  UNROLL             \
  for (u32 v = 0; v < DEPTH; ++v)

// A row is shared by SLICES items: `slice` names a block, and the lanes within it.
#define SLICES (BLOCKS * ITEMS_PER_VECTOR)
#define float_offset(slice) ((slice) / ITEMS_PER_VECTOR * BLOCK + (slice) % ITEMS_PER_VECTOR * LANES_PER_ITEM)
#define fixed_offset(slice) ((slice) / ITEMS_PER_VECTOR * BLOCK + (slice) % ITEMS_PER_VECTOR)

// A pair as one side sees it: x holds the bits of its row in the other table, and y its count.
// The count is negated in the last entry of a segment.
typedef float2 Entry;
#define entry_row(entry) ((u32)bits_of((entry).x))

// Whole segments of one row: all of them in the cpu shape, and one in the gpu shape.
typedef struct __attribute__((aligned(16))) {
  u32 row;
  u32 begin;
  u32 length;
  u32 slot;  // The row of the sums that it adds to, or IN_PLACE if it is all there is of its row.
} Task;

#define IN_PLACE 0xFFFFFFFFu

// Log-likelihoods go to this many counters, to spread the atomics.
#define SCORE_COUNTERS 64

INLINE lanes table_value(fixed sum, float from_fixed, float prior) {
  return fma(fixed_to_lanes(sum), lanes_of(from_fixed), lanes_of(prior));
}
