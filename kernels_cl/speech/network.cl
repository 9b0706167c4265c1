// The steps of the network between its matrix products. Each output has one writer, and float sums go down the
// rows in order. Sums over spans and over shards are in fixed point, so their order does not matter.
#include "speech/rows.cl"

// Copies a layer's weights from packed[first] into rows of `pitch`, padding each `inputs` rows to `channels` with
// zeros. With `is_back`, copies a gradient the other way.
KERNEL_OF_GROUP(GROUP_SIZE)
speech_pad(u32 rows, u32 inputs, u32 channels, u32 units, u32 pitch, u32 is_back, u32 first,
           GLOBAL float* RESTRICT packed, GLOBAL float* RESTRICT padded) {
  FOR_ROWS(row, rows) {
    GLOBAL float* model_row = packed + first + (row / channels * inputs + row % channels) * units;
    GLOBAL float* own_row = padded + (u64)row * pitch;
    const u32 used = row % channels < inputs ? units : 0;
    for (u32 column = item_in_row(); column < used; column += ITEMS_PER_ROW) {
      if (is_back) {
        model_row[column] = own_row[column];
      } else {
        // Products with smaller weights could become denormal.
        own_row[column] = fabs(model_row[column]) < 0x1p-30f ? 0.0f : model_row[column];
      }
    }
    for (u32 column = used + item_in_row(); column < pitch; column += ITEMS_PER_ROW) own_row[column] = 0.0f;
  }
}

// im2col: concatenates each row's window of `width` rows, with `channels` values from each, and a 1 for the bias.
// The cpu shape copies whole vectors, so `out_pitch` must leave room for the last row's whole pitch.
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
    UNROLL_LOADS(4)
    for (u32 column = item_in_row(); column < width * channels; column += ITEMS_PER_ROW) {
      const u32 source = column / channels - from.skipped;
      to[column] = source < from.count ? first[source * in_pitch + column % channels] : 0.0f;
    }
#endif
    if (item_in_row() == 0) to[width * channels] = 1.0f;
  }
}

// For an `x` from 0 to about 1.
INLINE real whole_power(real x, u32 exponent) {
  real power = 1.0f;
  for (u32 step = 0; step < exponent; ++step) power = flushed(power * flushed(x));
  return power;
}

// The Lp norm. The terms are divided by the largest, so that their powers stay within the range of a float.
OUTLINED lanes norm_of(GLOBAL const float* in, u32 pitch, Sources from, u32 column, u32 norm) {
  lanes peak = lanes_of(0x1p-50f);
  for (u32 row = from.first; row < from.first + from.count; ++row) {
    const lanes x = lanes_at(in, pitch, row, column);
    peak = lanes_at_least(x, lanes_at_least(-x, peak));
  }
  const lanes scale = exact_divide(lanes_of(1.0f), peak);
  lanes sum = lanes_of(0.0f);
  for (u32 row = from.first; row < from.first + from.count; ++row) {
    lanes x = lanes_at(in, pitch, row, column) * scale;
    FOR_REALS(i) real_in(sum, i) += whole_power(fabs(real_in(x, i)), norm);
  }
  FOR_REALS(i) {
    const real total = real_in(sum, i);
    real_in(peak, i) *=
        total < 0.5f ? (real)0.0f : real_exp(exact_divide(real_log(total), (real)(float)norm));
  }
  return peak;
}

// A CPU needs several independent sums to hide an addition's latency.
#define SUMS_AT_ONCE (SHAPE_CPU ? 4 : 1)

// The mean or the L2 norm. Squares stay in range, so these need neither norm_of's scaling nor its logarithm.
INLINE void pool_by_sums(GLOBAL const float* in, u32 pitch, Sources from, bool of_squares,
                         GLOBAL float* out) {
  FOR_COLUMNS_BY(SUMS_AT_ONCE, first, pitch) {
    lanes sums[SUMS_AT_ONCE];
    u32 columns[SUMS_AT_ONCE];
    FOR_EACH(k, SUMS_AT_ONCE) {
      sums[k] = lanes_of(0.0f);
      columns[k] = min(first + k * LANES_PER_ITEM, pitch - LANES_PER_ITEM);
    }
    UNROLL_LOADS(4)
    for (u32 row = from.first; row < from.first + from.count; ++row) {
      FOR_EACH(k, SUMS_AT_ONCE) {
        const lanes x = lanes_at(in, pitch, row, columns[k]);
        sums[k] = of_squares ? fma(x, x, sums[k]) : sums[k] + x;
      }
    }
    FOR_EACH(k, SUMS_AT_ONCE) {
      FOR_REALS(i) {
        const real sum = real_in(sums[k], i);
        real_in(sums[k], i) = !of_squares      ? sum * exact_divide(1.0f, (float)from.count)
                              : sum < 0x1p-60f ? (real)0.0f
                                               : exact_sqrt(sum);
      }
      lanes_at(out, 0, 0, columns[k]) = sums[k];
    }
  }
}

// Pooling over time, and word pooling: the mean of each row's sources, or their Lp norm if `norm` is a p above 0.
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

// Where an item's sums lie among those for a row of floats; see fixed.cl.
#define sums_at(sums, column) ((sums) + (column) / VECTOR * VECTOR + (column) % VECTOR / LANES_PER_ITEM)

// Converts to fixed point. A value that is too large or NaN counts as an overflow, and becomes 0.
INLINE fixed fixed_within_limit(lanes x, GLOBAL i64* overflows) {
  FOR_REALS(i) {
    if (any_lane(!(fabs(real_in(x, i)) <= FIXED_LIMIT))) {
      atomic_add_i64(overflows, 1);
      real_in(x, i) = 0.0f;
    }
  }
  return fixed_of(x * lanes_of(FIXED_SCALE));
}

// Adds each span's cross-entropies to the 16 sums at `loss_sums`, and replaces its logits by their derivatives.
// loss_sums[16] counts overflows.
KERNEL_OF_GROUP(GROUP_SIZE)
speech_loss(u32 spans, GLOBAL const u32* RESTRICT span_words, u32 words, GLOBAL float* logits, u32 pitch,
            GLOBAL i64* loss_sums) {
  FOR_COLUMNS(column, pitch) {
    fixed total = fixed_zero();
    FOR_ROWS_BY(LOSS_ROWS_PER_ITEM, span, spans) {
      lanes x = lanes_at(logits, pitch, span, column);
      lanes loss;
      FOR_REALS(i) {
        const real word = to_real((i32)(column + i) + lane_numbers());
        const real sign = word == (float)span_words[span] ? (real)-1.0f : (real)1.0f;
        const real z = sign * real_in(x, i);
        const real entropy = (z > 0.0f ? z : (real)0.0f) + real_log(1.0f + real_exp(-fabs(z)));
        real_in(loss, i) = word < (float)words ? entropy : (real)0.0f;
        real_in(x, i) = word < (float)words ? sign * sigmoid(z) : (real)0.0f;
      }
      lanes_at(logits, pitch, span, column) = x;
      total = fixed_add(total, fixed_within_limit(loss, loss_sums + VECTOR));
    }
    fixed_atomic_add(sums_at(loss_sums, column % VECTOR), 0, total);
  }
}

// The derivative of a norm `y` with respect to one of its terms `x`.
INLINE real norm_slope(real x, real y, u32 norm) {
  const real slope = y > 0.0f ? whole_power(exact_divide(fabs(x), y), norm - 1) : (real)0.0f;
  return x > 0.0f ? slope : x < 0.0f ? -slope : (real)0.0f;
}

// Backpropagates through the windows (col2im) or the pooling of the layer above. Row r sums the derivatives of its
// consumers in order, from consumers[starts[r]], and multiplies by the slope of its activation. `deltas` may be
// `values`. The slope of an L2 norm is x / y, so such a layer stores its derivatives already divided by y.
KERNEL_OF_GROUP(GROUP_SIZE)
speech_gather(u32 rows, GLOBAL const u32* RESTRICT starts, GLOBAL const Consumer* RESTRICT consumers,
              u32 norm_above, GLOBAL const float* RESTRICT deltas_above,
              GLOBAL const float* RESTRICT values_above, u32 norm, u32 activation, GLOBAL const float* values,
              u32 pitch, GLOBAL float* deltas) {
  FOR_ROWS(row, rows) {
    const u32 first = starts[row];
    const u32 end = starts[row + 1];
    FOR_COLUMNS(column, pitch) {
      lanes x = lanes_at(values, pitch, row, column);
      lanes sum = lanes_of(0.0f);
      NO_UNROLL
      for (u32 index = first; index < end; ++index) {
        const Consumer from = consumers[index];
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
        real_in(sum, i) = norm != 2    ? flushed(delta * activation_slope(own, activation))
                          : own > 0.0f ? exact_divide(delta, own)
                                       : (real)0.0f;
      }
      lanes_at(deltas, pitch, row, column) = sum;
    }
  }
}

// Adds one gradient of `count` floats for each shard to `sums`. For the first micro-batch the sums start from 0.
// For the last they are written to `totals` instead, as floats. An item owns its lanes.
KERNEL_OF_GROUP(GROUP_SIZE)
speech_total(u32 count, u32 shards, GLOBAL const float* RESTRICT gradients, u32 is_first, u32 is_last,
             GLOBAL i64* RESTRICT sums, GLOBAL float* RESTRICT totals, GLOBAL i64* loss_sums) {
  const u32 first = (u32)global_index(0) * ROWS_PER_ITEM * LANES_PER_ITEM;
  for (u32 column = first; column < min(first + ROWS_PER_ITEM * LANES_PER_ITEM, count);
       column += LANES_PER_ITEM) {
    fixed total = is_first ? fixed_zero() : fixed_load(sums_at(sums, column), 0);
    for (u32 shard = 0; shard < shards; ++shard)
      total =
          fixed_add(total, fixed_within_limit(lanes_at(gradients, count, shard, column), loss_sums + VECTOR));
    if (is_last) {
      lanes_at(totals, 0, 0, column) = fixed_to_lanes(total) * lanes_of(1.0f / FIXED_SCALE);
    } else {
      fixed_store(sums_at(sums, column), 0, total);
    }
  }
}
