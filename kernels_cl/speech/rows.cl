// How the network's kernels share out a matrix. A team of items takes a row, and its members take turns along it.
// In the cpu shape a group is one item, and takes many rows. Pitches are multiples of 16. The build defines
// GROUP_SIZE, TEAM_SIZE and ROWS_PER_TEAM.
#pragma once

#include "common/activation.cl"
#include "common/fixed.cl"
#include "speech/tables.cl"

#define team_index() ((u32)(global_index(0) / TEAM_SIZE))
#define member_index() (item_index(0) % TEAM_SIZE)

#define FOR_ROWS_BY(count, row, rows) \
  for (u32 row = team_index() * (count); row < min((team_index() + 1) * (count), rows); ++row)
#define FOR_ROWS(row, rows) FOR_ROWS_BY(ROWS_PER_TEAM, row, rows)
// `column` is that of the item's first lane.
#define FOR_COLUMNS_BY(count, column, pitch)                           \
  for (u32 column = member_index() * LANES_PER_ITEM; column < (pitch); \
       column += (count)*TEAM_SIZE * LANES_PER_ITEM)
#define FOR_COLUMNS(column, pitch) FOR_COLUMNS_BY(1, column, pitch)

#define FOR_EACH(i, count) \
  UNROLL                   \
  for (u32 i = 0; i < (count); ++i)

#define lanes_at(matrix, pitch, row, column) (*(GLOBAL lanes*)((matrix) + (u64)(row) * (pitch) + (column)))

// CUDA has no comparisons of float4, so what needs them is written for a `real`: all of `lanes`, or a quarter.
#define FOR_REALS(i) FOR_EACH(i, ITEMS_PER_VECTOR)
#define real_in(x, i) (((real*)&(x))[i])

#if SHAPE_CPU
#define columns_from(column) convert_float16(LANE_INDEX + (int)(column))
#define any_of(condition) any(condition)
#define UNROLL_LOADS NO_UNROLL
#else
#define columns_from(column) (float)(column)
#define any_of(condition) (condition)
// A GPU needs several loads under way to hide their wait.
#define UNROLL_LOADS _Pragma("unroll 4")
#endif

// Small enough to be no loss, and large enough that products do not become denormal.
INLINE real flushed(real x) {
  return fabs(x) < 0x1p-50f ? (real)0.0f : x;
}
