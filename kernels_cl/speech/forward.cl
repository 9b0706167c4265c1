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
INLINE lanes norm_of(GLOBAL const float* in, u32 pitch, Sources from, u32 column, u32 norm) {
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

INLINE lanes mean_of(GLOBAL const float* in, u32 pitch, Sources from, u32 column) {
  lanes sum = lanes_of(0.0f);
  UNROLL_LOADS
  for (u32 row = from.first; row < from.first + from.count; ++row)
    sum = sum + lanes_at(in, pitch, row, column);
  return sum * lanes_of(1.0f / (float)from.count);
}

// Squares keep within range by themselves, which saves norm_of's first pass and its logarithm.
INLINE lanes length_of(GLOBAL const float* in, u32 pitch, Sources from, u32 column) {
  lanes sum = lanes_of(0.0f);
  UNROLL_LOADS
  for (u32 row = from.first; row < from.first + from.count; ++row) {
    const lanes x = lanes_at(in, pitch, row, column);
    sum = fma(x, x, sum);
  }
  FOR_REALS(i) real_in(sum, i) = real_in(sum, i) < 0x1p-60f ? (real)0.0f : sqrt(real_in(sum, i));
  return sum;
}

// Both fixed and word pooling: the mean of each row's sources, or for a `norm` above 0 their norm.
// A row without sources is all 1s, for a bias.
KERNEL_OF_GROUP(GROUP_SIZE)
speech_pool(u32 rows, GLOBAL const Sources* RESTRICT table, u32 norm, GLOBAL const float* RESTRICT in,
            u32 pitch, GLOBAL float* RESTRICT out) {
  FOR_ROWS(row, rows) {
    const Sources from = table[row];
    FOR_COLUMNS(column, pitch) {
      lanes_at(out, pitch, row, column) = from.count == 0 ? lanes_of(1.0f)
                                          : norm == 0     ? mean_of(in, pitch, from, column)
                                          : norm == 2     ? length_of(in, pitch, from, column)
                                                          : norm_of(in, pitch, from, column, norm);
    }
  }
}
