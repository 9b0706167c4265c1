// The total of one row's segments in the cpu shape, which is the Sum of each segment's Sum.
#pragma once

#include "topics/sum.cl"

#if CONVERTS_IN_HALVES

// Widening the halves costs more than all else. So a row is summed in two halves of 31 bits, and widened once.
typedef struct {
  uint16 high;
  uint16 low;
} RowSum;

INLINE RowSum row_sum_zero(void) {
  const RowSum zero = {(uint16)0, (uint16)0};
  return zero;
}

// `x` is not negative.
INLINE RowSum row_sum_add(RowSum sum, lanes x) {
  const int16 high = convert_int16(x * 0x1p-31f);
  sum.low += as_uint16(convert_int16(fma(convert_float16(high), lanes_of(-0x1p31f), x)));
  sum.high += as_uint16(high) + (sum.low >> 31);
  sum.low &= 0x7FFFFFFF;
  return sum;
}

INLINE Sum row_sum_total(RowSum sum) {
  return convert_long16(transposed_lanes(sum.high)) << 31 | convert_long16(transposed_lanes(sum.low));
}

// With AVX2's 16 registers, the row's sums would also take those of the inner loops. A loop that is not unrolled keeps
// its arrays in memory.
#define FOR_ROW_SUMS(v) \
  NO_UNROLL             \
  for (u32 v = 0; v < DEPTH; ++v)

#else

typedef Sum RowSum;
#define row_sum_zero sum_zero
#define row_sum_add(sum, x) sum_add(sum, sum_of(x))
#define row_sum_total(sum) (sum)
#define FOR_ROW_SUMS FOR_DEPTH

#endif
