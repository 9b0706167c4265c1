// The loss, and the steps between the matrix products on the way down. Sums over spans and over units are in fixed
// point, so their order is free.
#pragma once

#include "speech/forward.cl"

// Where an item's sums lie among those for a row of floats; see fixed.cl.
#define sums_at(sums, column) ((sums) + (column) / VECTOR * VECTOR + (column) % VECTOR / LANES_PER_ITEM)

// A NaN is too large, too.
INLINE fixed fixed_within_limit(lanes x, GLOBAL i64* overflows) {
  FOR_REALS(i) {
    if (any_of(!(fabs(real_in(x, i)) <= FIXED_LIMIT))) {
      atomic_add_i64(overflows, 1);
      real_in(x, i) = 0.0f;
    }
  }
  return fixed_of(x * lanes_of(FIXED_SCALE));
}

// Adds each span's cross-entropies to the 16 sums at `tally`, and replaces its logits by their derivatives.
// tally[16] counts overflows.
KERNEL_OF_GROUP(GROUP_SIZE)
speech_loss(u32 spans, GLOBAL const u32* RESTRICT span_words, u32 words, GLOBAL float* logits, u32 pitch,
            GLOBAL i64* tally) {
  FOR_COLUMNS(column, pitch) {
    fixed total = fixed_zero();
    FOR_ROWS_BY(ROWS_PER_TURN, span, spans) {
      lanes x = lanes_at(logits, pitch, span, column);
      lanes loss;
      FOR_REALS(i) {
        const real word = columns_from(column + i);
        const real sign = word == (float)span_words[span] ? (real)-1.0f : (real)1.0f;
        const real z = sign * real_in(x, i);
        const real entropy = (z > 0.0f ? z : (real)0.0f) + real_log(1.0f + real_exp(-fabs(z)));
        real_in(loss, i) = word < (float)words ? entropy : (real)0.0f;
        real_in(x, i) = word < (float)words ? sign * sigmoid(z) : (real)0.0f;
      }
      lanes_at(logits, pitch, span, column) = x;
      total = fixed_add(total, fixed_within_limit(loss, tally + VECTOR));
    }
    fixed_atomic_add(sums_at(tally, column % VECTOR), 0, total);
  }
}

// How a norm `y` changes with one of its terms `x`.
INLINE real norm_slope(real x, real y, u32 norm) {
  const real slope = y > 0.0f ? whole_power(fabs(x) / y, norm - 1) : (real)0.0f;
  return x > 0.0f ? slope : x < 0.0f ? -slope : (real)0.0f;
}

// Undoes the windows or the pooling of the layer above. Each row sums its tributaries, in their order, and applies
// the slope of its own squashing. Those of row r start at tributaries[starts[r]]. `deltas` may be `values`.
// The slope of an L2 norm is x / y, so such a layer's derivatives are stored divided by y, once for all its terms.
KERNEL_OF_GROUP(GROUP_SIZE)
speech_gather(u32 rows, GLOBAL const u32* RESTRICT starts, GLOBAL const Tributary* RESTRICT tributaries,
              u32 norm_above, GLOBAL const float* RESTRICT deltas_above,
              GLOBAL const float* RESTRICT values_above, u32 norm, u32 squashing, GLOBAL const float* values,
              u32 pitch, GLOBAL float* deltas) {
  FOR_ROWS(row, rows) {
    const u32 first = starts[row];
    const u32 end = starts[row + 1];
    FOR_COLUMNS(column, pitch) {
      lanes x = lanes_at(values, pitch, row, column);
      lanes sum = lanes_of(0.0f);
      NO_UNROLL
      for (u32 index = first; index < end; ++index) {
        const Tributary from = tributaries[index];
        lanes weight = lanes_of(from.weight);
        if (norm_above != 0 && norm_above != 2) {
          lanes y = lanes_at(values_above, pitch, from.row, column);
          FOR_REALS(i) real_in(weight, i) = norm_slope(real_in(x, i), real_in(y, i), norm_above);
        }
        sum = fma(lanes_at(deltas_above, pitch, from.row, column), weight, sum);
      }
      if (norm_above == 2) sum = sum * x;
      FOR_REALS(i) {
        const real own = real_in(x, i);
        const real delta = flushed(real_in(sum, i));
        real_in(sum, i) = norm != 2    ? flushed(delta * squash_slope(own, squashing))
                          : own > 0.0f ? delta / own
                                       : (real)0.0f;
      }
      lanes_at(deltas, pitch, row, column) = sum;
    }
  }
}

// Adds the gradients of `units` units, each of `count` floats, to `sums`. For the first slice these start
// from 0, and for the last they go to `totals` instead, as floats. An item owns its lanes.
KERNEL_OF_GROUP(GROUP_SIZE)
speech_total(u32 count, u32 units, GLOBAL const float* RESTRICT gradients, u32 is_first, u32 is_last,
             GLOBAL i64* RESTRICT sums, GLOBAL float* RESTRICT totals, GLOBAL i64* tally) {
  const u32 first = (u32)global_index(0) * ROWS_PER_TEAM * LANES_PER_ITEM;
  for (u32 column = first; column < min(first + ROWS_PER_TEAM * LANES_PER_ITEM, count);
       column += LANES_PER_ITEM) {
    fixed total = is_first ? fixed_zero() : fixed_load(sums_at(sums, column), 0);
    for (u32 unit = 0; unit < units; ++unit)
      total = fixed_add(total, fixed_within_limit(lanes_at(gradients, count, unit, column), tally + VECTOR));
    if (is_last) {
      lanes_at(totals, 0, 0, column) = fixed_to_lanes(total) * lanes_of(1.0f / FIXED_SCALE);
    } else {
      fixed_store(sums_at(sums, column), 0, total);
    }
  }
}
