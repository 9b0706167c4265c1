// The kernels of PLSA, and with CORRECTED of LDA. A sweep is topic_update by word, topic_update by document,
// topic_settle and topic_invert.
#if SHAPE_CPU
#include "topics/walk_cpu.cl"
#else
#include "topics/walk_gpu.cl"
#endif

// Shares each pair's count among the topics, and sums the shares for each row of `own_table`.
// Grid:    1-D. cpu: any number of single items. gpu: a team for each task, the tasks filling whole groups.
// Owner:   an IN_PLACE task is the only user of its row. Others add integers to `sums`.
// Order:   over topics, DEPTH vectors in order and then the tree of lane_sum.cl; over pairs, in order within
//          a segment, whose sum is then cut to fixed point.
// Repeats: same bits on every device and in both shapes.
KERNEL_OF_GROUP(GROUP_SIZE)
topic_update(GLOBAL const Task* RESTRICT tasks, u32 task_count, GLOBAL const Entry* RESTRICT entries,
             GLOBAL float* RESTRICT own_table, GLOBAL const float* RESTRICT other_table,
             GLOBAL const float* RESTRICT inverse_totals, GLOBAL i64* RESTRICT sums, float own_prior,
             float other_prior, float to_fixed) {
  WALK_SCRATCH(scratch);
  walk_update(tasks, task_count, entries, own_table, other_table, inverse_totals, sums, own_prior,
              other_prior, to_fixed, scratch);
}

// Adds count * log(the pair's total weight) for every pair to SCORE_COUNTERS counters.
// Grid:    as for topic_update.
// Order:   each pair's term is cut to fixed point, so the counters' total is the same everywhere.
KERNEL_OF_GROUP(GROUP_SIZE)
topic_score(GLOBAL const Task* RESTRICT tasks, u32 task_count, GLOBAL const Entry* RESTRICT entries,
            GLOBAL const float* RESTRICT doc_table, GLOBAL const float* RESTRICT word_table,
            GLOBAL const float* RESTRICT inverse_totals, GLOBAL i64* RESTRICT scores, float to_fixed) {
  WALK_SCRATCH(scratch);
  walk_score(tasks, task_count, entries, doc_table, word_table, inverse_totals, scores, to_fixed, scratch);
}

// Turns rows of sums into rows of a table, and zeroes the sums for the next sweep.
// Sum i becomes row rows[i], or row i if `rows` is null. The columns are added to `totals`, if any.
// Grid:    1-D, SLICES items for each run of `run` sums.
// Order:   integers only.
KERNEL_OF_GROUP(GROUP_SIZE)
topic_settle(GLOBAL i64* RESTRICT sums, u32 count, u32 run, GLOBAL const u32* RESTRICT rows,
             GLOBAL float* RESTRICT table, GLOBAL i64* RESTRICT totals, float prior, float from_fixed) {
  const u32 slice = (u32)(global_index(0) % SLICES);
  const u64 first = global_index(0) / SLICES * run;
  fixed column[DEPTH];
  FOR_DEPTH(v) column[v] = fixed_zero();
  for (u64 index = first; index < first + run && index < count; ++index) {
    GLOBAL i64* from = sums + index * ROW + fixed_offset(slice);
    GLOBAL float* to = table + (rows ? rows[index] : index) * ROW + float_offset(slice);
    fixed sum[DEPTH];
    FOR_DEPTH(v) sum[v] = fixed_load(from, v);
    FOR_DEPTH(v) {
      lanes_store(to, v, table_value(sum[v], from_fixed, prior));
      fixed_store(from, v, fixed_zero());
      column[v] = fixed_add(column[v], sum[v]);
    }
  }
  if (totals && first < count) {
    FOR_DEPTH(v) fixed_atomic_add(totals + fixed_offset(slice), v, column[v]);
  }
}

// inverse_totals = used / (prior_total + totals), where `used` is 1 for a topic and 0 for padding.
// Zeroes the totals for the next sweep.
// Grid:    1-D, at least SLICES items.
KERNEL_OF_GROUP(GROUP_SIZE)
topic_invert(GLOBAL i64* RESTRICT totals, GLOBAL const float* RESTRICT used,
             GLOBAL float* RESTRICT inverse_totals, float prior_total, float from_fixed) {
  const u32 slice = (u32)global_index(0);
  if (slice >= SLICES) return;
  FOR_DEPTH(v) {
    const lanes total = table_value(fixed_load(totals + fixed_offset(slice), v), from_fixed, prior_total);
    lanes_store(inverse_totals + float_offset(slice), v, lanes_load(used + float_offset(slice), v) / total);
    fixed_store(totals + fixed_offset(slice), v, fixed_zero());
  }
}
