// The steps of a network between its matrix products, on the way up. Each output has one owner, and its sums go
// down the rows in order.
#pragma once

#include "speech/rows.cl"

// Copies a layer's weights, which start at packed[first], into rows of `pitch`, with `channels` rows for each
// `inputs` and zeros between; or copies a gradient back.
KERNEL_OF_GROUP(GROUP_SIZE)
speech_pad(u32 rows, u32 inputs, u32 channels, u32 units, u32 pitch, u32 is_back, u32 first,
           GLOBAL float* RESTRICT packed, GLOBAL float* RESTRICT padded) {
  FOR_ROWS(row, rows) {
    GLOBAL float* model_row = packed + first + (row / channels * inputs + row % channels) * units;
    GLOBAL float* own_row = padded + (u64)row * pitch;
    const u32 used = row % channels < inputs ? units : 0;
    for (u32 column = member_index(); column < used; column += TEAM_SIZE) {
      if (is_back) {
        model_row[column] = own_row[column];
      } else {
        // Products with smaller weights could become denormal.
        own_row[column] = fabs(model_row[column]) < 0x1p-30f ? 0.0f : model_row[column];
      }
    }
    for (u32 column = used + member_index(); column < pitch; column += TEAM_SIZE) own_row[column] = 0.0f;
  }
}

// Lays each row's window of `width` rows side by side, with `channels` values from each, and a 1 for the bias.
// In the cpu shape whole vectors are copied, so `out_pitch` leaves room for all of the last row's pitch.
KERNEL_OF_GROUP(GROUP_SIZE)
speech_windows(u32 rows, GLOBAL const Sources* RESTRICT table, u32 width, u32 channels,
               GLOBAL const float* RESTRICT in, u32 in_pitch, GLOBAL float* RESTRICT out, u32 out_pitch) {
  FOR_ROWS(row, rows) {
    const Sources from = table[row];
    GLOBAL float* to = out + (u64)row * out_pitch;
#if SHAPE_CPU
    for (u32 place = 0; place < width; ++place) {
      const u32 source = place - from.skipped;
      FOR_COLUMNS(column, in_pitch) {
        const lanes x =
            source < from.count ? lanes_at(in, in_pitch, from.first + source, column) : lanes_of(0.0f);
        vstore16(x, 0, to + place * channels + column);
      }
    }
#else
    GLOBAL const float* first = in + (u64)from.first * in_pitch;
    UNROLL_LOADS
    for (u32 column = member_index(); column < width * channels; column += TEAM_SIZE) {
      const u32 source = column / channels - from.skipped;
      to[column] = source < from.count ? first[source * in_pitch + column % channels] : 0.0f;
    }
#endif
    if (member_index() == 0) to[width * channels] = 1.0f;
  }
}

// For an `x` from 0 to about 1.
INLINE real whole_power(real x, u32 exponent) {
  real power = 1.0f;
  for (u32 turn = 0; turn < exponent; ++turn) power = flushed(power * flushed(x));
  return power;
}

// The terms are measured against the largest, so that their powers keep within a float's range.
OUTLINED lanes norm_of(GLOBAL const float* in, u32 pitch, Sources from, u32 column, u32 norm) {
  lanes peak = lanes_of(0x1p-50f);
  for (u32 row = from.first; row < from.first + from.count; ++row) {
    const lanes x = lanes_at(in, pitch, row, column);
    peak = lanes_at_least(x, lanes_at_least(-x, peak));
  }
  const lanes scale = lanes_of(1.0f) / peak;
  lanes sum = lanes_of(0.0f);
  for (u32 row = from.first; row < from.first + from.count; ++row) {
    lanes x = lanes_at(in, pitch, row, column) * scale;
    FOR_REALS(i) real_in(sum, i) += whole_power(fabs(real_in(x, i)), norm);
  }
  FOR_REALS(i) {
    const real total = real_in(sum, i);
    real_in(peak, i) *= total < 0.5f ? (real)0.0f : real_exp(real_log(total) / (float)norm);
  }
  return peak;
}

// A CPU needs several sums under way to hide an addition's wait.
#define SUMS_AT_ONCE (SHAPE_CPU ? 4 : 1)

// The mean, or the L2 norm, whose squares keep within range without norm_of's first pass and logarithm.
INLINE void pool_by_sums(GLOBAL const float* in, u32 pitch, Sources from, bool of_squares,
                         GLOBAL float* out) {
  FOR_COLUMNS_BY(SUMS_AT_ONCE, first, pitch) {
    lanes sums[SUMS_AT_ONCE];
    u32 columns[SUMS_AT_ONCE];
    FOR_EACH(k, SUMS_AT_ONCE) {
      sums[k] = lanes_of(0.0f);
      columns[k] = min(first + k * LANES_PER_ITEM, pitch - LANES_PER_ITEM);
    }
    UNROLL_LOADS
    for (u32 row = from.first; row < from.first + from.count; ++row) {
      FOR_EACH(k, SUMS_AT_ONCE) {
        const lanes x = lanes_at(in, pitch, row, columns[k]);
        sums[k] = of_squares ? fma(x, x, sums[k]) : sums[k] + x;
      }
    }
    FOR_EACH(k, SUMS_AT_ONCE) {
      FOR_REALS(i) {
        const real sum = real_in(sums[k], i);
        real_in(sums[k], i) = !of_squares      ? sum * (1.0f / (float)from.count)
                              : sum < 0x1p-60f ? (real)0.0f
                                               : sqrt(sum);
      }
      lanes_at(out, 0, 0, columns[k]) = sums[k];
    }
  }
}

// Both fixed and word pooling: the mean of each row's sources, or for a `norm` above 0 their norm.
// A row without sources is all 1s, for a bias.
KERNEL_OF_GROUP(GROUP_SIZE)
speech_pool(u32 rows, GLOBAL const Sources* RESTRICT table, u32 norm, GLOBAL const float* RESTRICT in,
            u32 pitch, GLOBAL float* RESTRICT out) {
  FOR_ROWS(row, rows) {
    const Sources from = table[row];
    if (from.count == 0) {
      FOR_COLUMNS(column, pitch) lanes_at(out, pitch, row, column) = lanes_of(1.0f);
    } else if (norm == 0) {
      pool_by_sums(in, pitch, from, false, out + (u64)row * pitch);
    } else if (norm == 2) {
      pool_by_sums(in, pitch, from, true, out + (u64)row * pitch);
    } else {
      FOR_COLUMNS(column, pitch) lanes_at(out, pitch, row, column) = norm_of(in, pitch, from, column, norm);
    }
  }
}
