// What the topic kernels read. lib/workloads/topics/device/layout.hpp builds it.
//
// A table has a row for each document or word, and a column for each topic: the prior plus the topic's
// expected count. A row is BLOCKS blocks of DEPTH vectors, padded. BLOCKS is a power of two.
#pragma once

#include "common/lanes.cl"

#define BLOCK (DEPTH * VECTOR)
#define ROW (BLOCKS * BLOCK)
#define FOR_DEPTH(v) \
  UNROLL             \
  for (u32 v = 0; v < DEPTH; ++v)

// A row is shared by SLICES items: `slice` names a block, and the lanes within it.
#define SLICES (BLOCKS * ITEMS_PER_VECTOR)
#define float_offset(slice) ((slice) / ITEMS_PER_VECTOR * BLOCK + (slice) % ITEMS_PER_VECTOR * LANES_PER_ITEM)
#define fixed_offset(slice) ((slice) / ITEMS_PER_VECTOR * BLOCK + (slice) % ITEMS_PER_VECTOR)

// A pair in a pass by word or by document: x holds the bits of its row in the other table, and y its count. The count is
// negated in the last entry of a segment, which is a run of pairs that are summed as floats.
typedef float2 Entry;
#define entry_row(entry) ((u32)bits_of((entry).x))

// Whole segments of one row: all of them in the cpu shape, and one in the gpu shape.
typedef struct __attribute__((aligned(16))) {
  u32 row;
  u32 begin;
  u32 length;
  u32 slot;  // The row of sums that it adds to, or IN_PLACE if it is its row's only task.
} Task;

#define IN_PLACE 0xFFFFFFFFu

// Log-likelihoods go to this many counters, to spread the atomics.
#define SCORE_COUNTERS 64

// A table may span PARTS buffers, a power of two, each with 2^PART_SHIFT rows. A kernel takes a pointer to each,
// and gathers them into an array.
#define PARTS_1(before, name) before name
#define PARTS_2(before, name) PARTS_1(before, name##0), PARTS_1(before, name##1)
#define PARTS_4(before, name) PARTS_2(before, name##0), PARTS_2(before, name##1)
#define PARTS_8(before, name) PARTS_4(before, name##0), PARTS_4(before, name##1)
#define PARTS_16(before, name) PARTS_8(before, name##0), PARTS_8(before, name##1)
#define PARTS_32(before, name) PARTS_16(before, name##0), PARTS_16(before, name##1)
#define PARTS_OF(count) PARTS_##count
#define EACH_PART(count) PARTS_OF(count)
#define PART_PARAMETERS(type, name) EACH_PART(PARTS)(GLOBAL type * RESTRICT, name##_part)
#define GATHER_PARTS(type, name) \
  GLOBAL type* const name[PARTS] = {EACH_PART(PARTS)((GLOBAL type*), name##_part)}
#if PARTS == 1
#define row_in(table, row, width) ((table)[0] + (u64)(row) * (width))
#else
#define row_in(table, row, width) ((table)[(row) >> PART_SHIFT] + (u64)((row) % (1u << PART_SHIFT)) * (width))
#endif

// Unless it is ASYMMETRIC, a prior has one value, which spares registers.
INLINE lanes prior_load(GLOBAL const scalar* prior, u32 offset, u32 v) {
  return ASYMMETRIC ? lanes_load(prior + offset, v) : lanes_of(prior[0]);
}

INLINE void vector_prefetch(GLOBAL const scalar* block, u32 v) {
  prefetch_line(block + v * VECTOR);
  if (LANES_DOUBLE) prefetch_line(block + v * VECTOR + VECTOR / 2);
}
