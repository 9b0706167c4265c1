// The kernels that every method shares.
#pragma once

#if SHAPE_CPU
#include "topics/walk_cpu.cl"
#else
#include "topics/walk_gpu.cl"
#endif

// Adds count * log(the pair's total weight) for every pair to SCORE_COUNTERS counters.
// Grid:    1-D. cpu: any number of single items. gpu: a cluster for each task, the tasks filling whole groups.
// Order:   each pair's term is cut to fixed point, so the counters' total is the same everywhere.
KERNEL_OF_GROUP(GROUP_SIZE)
topic_score(GLOBAL const Task* RESTRICT tasks, u32 first_task, u32 task_count,
            GLOBAL const Entry* RESTRICT entries, GLOBAL const scalar* RESTRICT doc_table,
            PART_PARAMETERS(const scalar, word_table), GLOBAL const scalar* RESTRICT inverse_totals,
            GLOBAL const scalar* RESTRICT alpha, GLOBAL i64* RESTRICT scores, float to_fixed) {
  WALK_SCRATCH(scratch);
  GATHER_PARTS(const scalar, word_table);
  const Columns columns = {inverse_totals, alpha, alpha};
  walk_score(tasks + first_task, task_count, entries, doc_table, word_table, &columns, scores, to_fixed,
             scratch);
}

// Turns rows of sums, plus any `pseudo_counts`, into rows of a table. Unless told to keep the sums, it zeroes them.
// Sum i becomes row rows[i], or row i if `rows` is null. The columns are added to `totals`, if any.
// Grid:    1-D, SLICES items for each run of `run` sums.
// Order:   integers only.
KERNEL_OF_GROUP(GROUP_SIZE)
topic_finalize(GLOBAL i64* RESTRICT sums, u32 count, u32 run, u32 keep, GLOBAL const u32* RESTRICT rows,
               GLOBAL const scalar* RESTRICT pseudo_counts, GLOBAL scalar* RESTRICT table,
               GLOBAL i64* RESTRICT totals, GLOBAL const scalar* RESTRICT prior, float to_fixed) {
  const u32 slice = (u32)(global_index(0) % SLICES);
  const u64 first = global_index(0) / SLICES * run;
  const float from_fixed = inverse_scale(to_fixed);
  Sum column[DEPTH];
  FOR_DEPTH(v) column[v] = sum_zero();
  for (u64 index = first; index < first + run && index < count; ++index) {
    GLOBAL i64* from = sums + index * SUM_ROW + fixed_offset(slice);
    const u64 at = (rows ? rows[index] : index) * ROW + float_offset(slice);
    Sum sum[DEPTH];
    FOR_DEPTH(v) sum[v] = sum_load(from, v);
    FOR_DEPTH(v) {
      if (pseudo_counts)
        sum[v] = sum_add(sum[v], sum_of(lanes_load(pseudo_counts + at, v) * lanes_of(to_fixed)));
      lanes_store(table + at, v, table_value(sum[v], from_fixed, prior_load(prior, float_offset(slice), v)));
      if (!keep) sum_store(from, v, sum_zero());
      column[v] = sum_add(column[v], sum[v]);
    }
  }
  if (totals && first < count) {
    FOR_DEPTH(v) sum_atomic_add(totals + fixed_offset(slice), v, column[v]);
  }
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
