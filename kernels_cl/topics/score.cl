// What the methods that visit every topic share: their walk over the pairs, and their likelihood.
#pragma once

#include "topics/tables.cl"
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
