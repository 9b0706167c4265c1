// PLSA over the pairs, and with STEPS above 0 LDA's `stream`. A sweep is topic_update by word, topic_update by
// document, topic_finalize and topic_invert.
#include "topics/score.cl"

// Shares each pair's count among the topics, and sums the shares for each row of `own_table`.
// In inference it does that `sweeps` times, which must be 1 unless all the tasks are IN_PLACE.
// Grid:    as for topic_score.
// Owner:   an IN_PLACE task is the only user of its row. Others add integers to `sums`.
// Order:   over topics, DEPTH vectors in order and then the tree of lane_sum.cl; over pairs, in order within
//          a segment, whose sum is then cut to fixed point.
// Repeats: same bits on every device and in both shapes.
KERNEL_OF_GROUP(GROUP_SIZE)
topic_update(GLOBAL const Task* RESTRICT tasks, u32 first_task, u32 task_count,
             GLOBAL const Entry* RESTRICT entries, PART_PARAMETERS(scalar, own_table),
             PART_PARAMETERS(const scalar, other_table), PART_PARAMETERS(i64, sums),
             GLOBAL const scalar* RESTRICT inverse_totals, GLOBAL const scalar* RESTRICT own_prior,
             GLOBAL const scalar* RESTRICT other_prior, float to_fixed, u32 sweeps) {
  WALK_SCRATCH(scratch);
  GATHER_PARTS(scalar, own_table);
  GATHER_PARTS(const scalar, other_table);
  GATHER_PARTS(i64, sums);
  const Columns columns = {inverse_totals, own_prior, other_prior};
  NO_UNROLL
  for (u32 sweep = 0; sweep < (FROZEN ? sweeps : 1); ++sweep) {
    walk_update(tasks + first_task, task_count, entries, own_table, other_table, &columns, sums, to_fixed,
                scratch);
#if FROZEN && !SHAPE_CPU
    group_barrier();
#endif
  }
}
