// LDA's `cvb` and `cvb0`, which store a share for each pair. A block of documents takes collapsed_tally to remove
// its old shares from the words' sums, collapsed_visit, and collapsed_tally to add the new ones.
#include "topics/score.cl"
#if SHAPE_CPU
#include "topics/visit_cpu.cl"
#else
#include "topics/visit_gpu.cl"
#endif

// Sums each document's statistics from its shares, then updates the shares one by one. The document's statistics change
// with each, and the words' stay frozen. Share i belongs to entry i. With LONG_DOCUMENTS and a `carried` buffer, a launch
// does only `range` of each document, and leaves the statistics there for the next.
// Grid:    as for topic_score, with a task for each whole document.
// Owner:   a task is the only user of its shares and its row.
// Order:   over topics as in topic_update; over pairs, in order.
// Repeats: same bits on every device and in both shapes.
KERNEL_OF_GROUP(GROUP_SIZE)
collapsed_visit(GLOBAL const Task* RESTRICT tasks, u32 first_task, u32 task_count,
                GLOBAL const Entry* RESTRICT entries, GLOBAL float* RESTRICT shares,
                GLOBAL float* RESTRICT doc_table, PART_PARAMETERS(const float, means),
                PART_PARAMETERS(const float, variances), GLOBAL const float* RESTRICT topic_means,
                GLOBAL const float* RESTRICT topic_variances, GLOBAL const float* RESTRICT alpha,
                GLOBAL const float* RESTRICT used, float beta, float beta_total, PairRange range,
                GLOBAL float* RESTRICT carried) {
  WALK_SCRATCH(scratch);
  GATHER_PARTS(const float, means);
  GATHER_PARTS(const float, variances);
  const Topics topics = {topic_means, topic_variances, alpha, used, beta, beta_total};
#if SHAPE_CPU
  visit_documents(tasks + first_task, task_count, entries, shares, doc_table, means, variances, &topics);
#else
  visit_documents(tasks + first_task, entries, shares, doc_table, means, variances, &topics, range, carried,
                  scratch);
#endif
}

// Adds the shares' moments to the words' sums. An entry's row is its share. A negative `to_fixed` takes away
// exactly what the positive one added, so the sums never drift.
// Grid:    as for topic_score.
// Order:   in order within a segment, whose sum is then cut to fixed point.
KERNEL_OF_GROUP(GROUP_SIZE)
collapsed_tally(GLOBAL const Task* RESTRICT tasks, u32 first_task, u32 task_count,
                GLOBAL const Entry* RESTRICT entries, GLOBAL const float* RESTRICT shares,
                PART_PARAMETERS(i64, means), PART_PARAMETERS(i64, variances), float to_fixed) {
  GATHER_PARTS(i64, means);
  GATHER_PARTS(i64, variances);
  tally_words(tasks + first_task, task_count, entries, shares, means, variances, to_fixed);
}
