// Passes over whole tables, which every method shares.
// Grid:    1-D. An item takes a strip of columns in a run of `run` rows, so there are STRIPS items for each run.
// Order:   columns are summed as integers.
#pragma once

#include "prelude/sub_group.cl"  // Every kernel of a program must ask for the same size of sub-group.
#include "topics/sum.cl"

// A CPU's item takes up to 16 blocks, which is enough for the prefetcher to follow.
#if SHAPE_CPU
#define STRIP_BLOCKS (BLOCKS < 16 ? BLOCKS : 16)
#define FOR_STRIP(v) for (u32 v = 0; v < STRIP_BLOCKS * DEPTH; ++v)
#else
#define STRIP_BLOCKS 1
#define FOR_STRIP FOR_DEPTH
#endif
#define STRIPS (SLICES / STRIP_BLOCKS)
#define OWN_STRIP ((u32)(global_index(0) % STRIPS) * STRIP_BLOCKS)
#define FOR_RUN(index, count, run)                   \
  for (u64 index = global_index(0) / STRIPS * (run); \
       index < (count) && index < (global_index(0) / STRIPS + 1) * (run); ++index)

typedef Sum ColumnSums[STRIP_BLOCKS * DEPTH];

INLINE void columns_add_to(GLOBAL i64* totals, ColumnSums columns) {
  FOR_STRIP(v) sum_atomic_add(totals + fixed_offset(OWN_STRIP), v, columns[v]);
}

// A zero's sign may differ between the shapes. Adding a prior or converting to fixed point removes it.
INLINE lanes not_negative(lanes x) {
  return lanes_at_least(x, lanes_of(0.0f));
}

// Nesterov's step: goes on from `count` as it came from `previous`, but takes at most half of it away.
INLINE lanes extrapolated(lanes count, lanes previous, float momentum) {
  return lanes_at_least(fma(count - previous, lanes_of(momentum), count), count * lanes_of(0.5f));
}

// The expected tokens of a count that Polya's urn drew from the prior: prior * (psi(count + prior) - psi(prior)),
// with log(x - 1/2) for psi(x). A mean below 1 is taken as the chance that the count is 1.
INLINE lanes prior_draws(lanes count, lanes prior) {
#if LANES_DOUBLE
  return count;  // Only PLSA has doubles, and it has no prior.
#else
  const lanes one = lanes_of(1.0f);
  const lanes ratio = fma(not_negative(count - one), reciprocal(prior + lanes_of(0.5f)), one);
  return fma(prior, lanes_log(ratio), lanes_at_most(count, one));
#endif
}

// Sets row `first` + i to prior + fills[i].x + fills[i].y * its pseudo-counts, if there are any.
KERNEL_OF_GROUP(GROUP_SIZE)
topic_fill(GLOBAL scalar* RESTRICT table, u32 count, u32 run, u32 first, GLOBAL const float2* RESTRICT fills,
           GLOBAL const scalar* RESTRICT pseudo_counts, GLOBAL const scalar* RESTRICT prior) {
  const u32 offset = float_offset(OWN_STRIP);
  FOR_RUN(index, count, run) {
    const u64 at = (first + index) * ROW + offset;
    FOR_STRIP(v) {
      lanes value = prior_load(prior, offset, v) + lanes_of(fills[index].x);
      if (pseudo_counts) value = fma(lanes_load(pseudo_counts + at, v), lanes_of(fills[index].y), value);
      lanes_store(table + at, v, value);
    }
  }
}

typedef struct {
  u32 row;
  u32 topic;
  float count;
} Cell;

// Adds to cells that are all different.
// Grid:    1-D, an item for each run of `run` cells.
KERNEL_OF_GROUP(GROUP_SIZE)
topic_add(PART_PARAMETERS(scalar, table), GLOBAL const Cell* RESTRICT cells, u32 count, u32 run) {
  GATHER_PARTS(scalar, table);
  for (u64 index = global_index(0) * run; index < count && index < (global_index(0) + 1) * run; ++index)
    row_in(table, cells[index].row, ROW)[cells[index].topic] += cells[index].count;
}

// Readies a table for a sweep. It swaps the prior for `next_prior`. With `previous`, it extrapolates the counts, and
// leaves their present values there. It scales the new counts by `kept`, and adds their columns to `totals`, if any.
KERNEL_OF_GROUP(GROUP_SIZE)
topic_advance(GLOBAL scalar* RESTRICT table, u32 count, u32 run, GLOBAL scalar* RESTRICT previous,
              float momentum, float kept, GLOBAL const scalar* RESTRICT prior,
              GLOBAL const scalar* RESTRICT next_prior, GLOBAL i64* RESTRICT totals, float to_fixed) {
  const u32 offset = float_offset(OWN_STRIP);
  ColumnSums columns;
  FOR_STRIP(v) columns[v] = sum_zero();
  FOR_RUN(index, count, run) {
    for (u32 block = 0; block < STRIP_BLOCKS; ++block) {
      // A block is loaded before any of it is stored. Mixing the two is four times slower on NVIDIA's GPUs.
      const u32 column = offset + block * BLOCK;
      const u64 at = index * ROW + column;
      lanes now[DEPTH], next[DEPTH];
      FOR_DEPTH(v) next[v] = now[v] = not_negative(lanes_load(table + at, v) - prior_load(prior, column, v));
      if (previous && momentum > 0.0f) {
        FOR_DEPTH(v) next[v] = extrapolated(now[v], lanes_load(previous + at, v), momentum);
      }
      FOR_DEPTH(v)
      lanes_store(table + at, v, fma(next[v], lanes_of(kept), prior_load(next_prior, column, v)));
      if (previous) {
        FOR_DEPTH(v) lanes_store(previous + at, v, now[v]);
      }
      if (!totals) continue;
      Sum* sums = columns + block * DEPTH;
      FOR_DEPTH(v) sums[v] = sum_add(sums[v], sum_of(next[v] * lanes_of(kept * to_fixed)));
    }
  }
  if (totals) columns_add_to(totals, columns);
}

// Adds each column's prior_draws to `totals`.
KERNEL_OF_GROUP(GROUP_SIZE)
topic_count_draws(GLOBAL const scalar* RESTRICT table, u32 count, u32 run,
                  GLOBAL const scalar* RESTRICT prior, GLOBAL i64* RESTRICT totals, float to_fixed) {
  const u32 offset = float_offset(OWN_STRIP);
  ColumnSums columns;
  FOR_STRIP(v) columns[v] = sum_zero();
  FOR_RUN(index, count, run) {
    FOR_STRIP(v) {
      const lanes own = prior_load(prior, offset, v);
      const lanes draws = prior_draws(not_negative(lanes_load(table + index * ROW + offset, v) - own), own);
      columns[v] = sum_add(columns[v], sum_of(draws * lanes_of(to_fixed)));
    }
  }
  columns_add_to(totals, columns);
}

// Turns rows of sums, plus any `pseudo_counts`, into rows of a table. Unless told to keep the sums, it zeroes them.
// Sum i becomes row rows[i], or row i if `rows` is null. The columns are added to `totals`, if any.
// With ACTIVE_SETS, row i also gains spreads[i] * `tail_weights` * its old values: see active.cl.
KERNEL_OF_GROUP(GROUP_SIZE)
topic_finalize(GLOBAL i64* RESTRICT sums, u32 count, u32 run, u32 keep, GLOBAL const u32* RESTRICT rows,
               GLOBAL const scalar* RESTRICT pseudo_counts, GLOBAL scalar* RESTRICT table,
               GLOBAL i64* RESTRICT totals, GLOBAL const scalar* RESTRICT prior, float to_fixed,
               GLOBAL const float* RESTRICT spreads, GLOBAL const scalar* RESTRICT tail_weights) {
  const u32 offset = float_offset(OWN_STRIP);
  const float from_fixed = inverse_scale(to_fixed);
  ColumnSums columns;
  FOR_STRIP(v) columns[v] = sum_zero();
  FOR_RUN(index, count, run) {
    GLOBAL i64* from = sums + index * SUM_ROW + fixed_offset(OWN_STRIP);
    const u64 at = (rows ? rows[index] : index) * ROW + offset;
    FOR_STRIP(v) {
      Sum sum = sum_load(from, v);
#if ACTIVE_SETS
      const lanes tail = lanes_load(table + at, v) * lanes_load(tail_weights + offset, v);
      sum = sum_of(not_negative(fma(tail, lanes_of(spreads[index]), sum_to_lanes(sum))));
#endif
      if (pseudo_counts) sum = sum_add(sum, sum_of(lanes_load(pseudo_counts + at, v) * lanes_of(to_fixed)));
      lanes_store(table + at, v, table_value(sum, from_fixed, prior_load(prior, offset, v)));
      if (!keep) sum_store(from, v, sum_zero());
      columns[v] = sum_add(columns[v], sum);
    }
  }
  if (totals) columns_add_to(totals, columns);
}

// values = prior_total + totals, and, if asked for, inverses = used / values, where `used` is 1 for a topic and 0
// for padding. Zeroes the totals for the next time.
// Grid:    1-D, at least SLICES items.
KERNEL_OF_GROUP(GROUP_SIZE)
topic_invert(GLOBAL i64* RESTRICT totals, GLOBAL const scalar* RESTRICT used, GLOBAL scalar* RESTRICT values,
             GLOBAL scalar* RESTRICT inverses, float prior_total, float from_fixed) {
  const u32 slice = (u32)global_index(0);
  if (slice >= SLICES) return;
  const u32 offset = float_offset(slice);
  FOR_DEPTH(v) {
    const lanes total =
        table_value(sum_load(totals + fixed_offset(slice), v), from_fixed, lanes_of(prior_total));
    lanes_store(values + offset, v, total);
    if (inverses) lanes_store(inverses + offset, v, exact_divide(lanes_load(used + offset, v), total));
    sum_store(totals + fixed_offset(slice), v, sum_zero());
  }
}
