// How the network's kernels divide a matrix. ITEMS_PER_ROW items share a row and stride along it, and they take
// ROWS_PER_ITEM rows in turn. In the cpu shape a group is one item, with many rows. Pitches are multiples of 16.
// The build defines both, and GROUP_SIZE.
#pragma once

#include "common/activation.cl"
#include "common/fixed.cl"
#include "speech/tables.cl"

#define row_block() ((u32)(global_index(0) / ITEMS_PER_ROW))
#define item_in_row() (item_index(0) % ITEMS_PER_ROW)

#define FOR_ROWS_BY(count, row, rows) \
  for (u32 row = row_block() * (count); row < min((row_block() + 1) * (count), rows); ++row)
#define FOR_ROWS(row, rows) FOR_ROWS_BY(ROWS_PER_ITEM, row, rows)
// `column` is that of the item's first lane.
#define FOR_COLUMNS_BY(count, column, pitch)                          \
  for (u32 column = item_in_row() * LANES_PER_ITEM; column < (pitch); \
       column += (count)*ITEMS_PER_ROW * LANES_PER_ITEM)
#define FOR_COLUMNS(column, pitch) FOR_COLUMNS_BY(1, column, pitch)

#define FOR_EACH(i, count) \
  UNROLL                   \
  for (u32 i = 0; i < (count); ++i)

#define cell_of(matrix, pitch, row, column) ((matrix) + (u64)(row) * (pitch) + (column))
#define lanes_at(matrix, pitch, row, column) (*(GLOBAL lanes*)cell_of(matrix, pitch, row, column))

// CUDA cannot compare float4, so code that compares loops over the `real`s in `lanes`: one vector, or four floats.
#define FOR_REALS(i) FOR_EACH(i, ITEMS_PER_VECTOR)
#define real_in(x, i) (((real*)&(x))[i])

// Flushes tiny values to zero, so that no product becomes denormal.
INLINE real flushed(real x) {
  return fabs(x) < 0x1p-50f ? (real)0.0f : x;
}
