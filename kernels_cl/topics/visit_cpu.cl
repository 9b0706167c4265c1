// The cpu shape of collapsed variational Bayes. Each pair depends on the one before, so a work-item interleaves four
// documents, to hide latency and to do their lane sums together.
#pragma once

#include "topics/share.cl"

#define FOR_VECTORS(block, v) \
  for (u32 block = 0; block < BLOCKS; ++block) FOR_DEPTH(v)

// AMD's GPUs have too small a group for the longest rows, and so run this shape, with 128 KiB of stack.
#define VISITS (BLOCKS > 64 ? 1 : 4)

typedef struct {
  u32 row;
  u32 next;  // The pair to visit.
  u32 end;
  Moments moments[BLOCKS][DEPTH];
  lanes weights[BLOCKS][DEPTH];
  lanes spreads[BLOCKS][DEPTH];
} Visit;

INLINE float count_at(GLOBAL const Entry* entries, u32 index) {
  return fabs(((GLOBAL const float*)(entries + index))[1]);
}

INLINE u32 row_at(GLOBAL const Entry* entries, u32 index) {
  return *(GLOBAL const u32*)(entries + index);
}

INLINE void row_prefetch(GLOBAL const float* row) {
  FOR_VECTORS(block, v) vector_prefetch(row + block * BLOCK, v);
}

INLINE void visit_start(Visit* visit, Task task, GLOBAL const Entry* entries, GLOBAL const float* shares,
                        const Topics* topics) {
  visit->row = task.row;
  visit->next = task.begin;
  visit->end = task.begin + task.length;
  for (u32 block = 0; block < BLOCKS; ++block) {
    Moments moments[DEPTH];
    FOR_DEPTH(v) moments_start(moments + v, prior_load(topics->alpha, block * BLOCK, v));
    for (u32 pair = visit->next; pair < visit->end; ++pair) {
      GLOBAL const float* share = shares + (u64)pair * ROW + block * BLOCK;
      FOR_DEPTH(v) moments_add(moments + v, lanes_load(share, v), count_at(entries, pair));
    }
    FOR_DEPTH(v) visit->moments[block][v] = moments[v];
  }
}

INLINE void visit_documents(GLOBAL const Task* tasks, u32 task_count, GLOBAL const Entry* entries,
                            GLOBAL float* shares, GLOBAL float* doc_table, GLOBAL const float* const* means,
                            GLOBAL const float* const* variances, const Topics* topics) {
  Visit visits[VISITS];
  lanes parts[BLOCKS][4];
  for (u32 j = 0; j < VISITS; ++j) visits[j].next = visits[j].end = 0;
  for (u32 j = 0; j < 4; ++j) {
    for (u32 block = 0; block < BLOCKS; ++block) parts[block][j] = 1.0f;
  }
  u32 index = run_start(tasks, task_count, 0);
  const u32 end = run_start(tasks, task_count, 1);
  u32 ahead = 0;  // The first share of a later document that has yet to be prefetched.

  for (u32 busy = 0; busy > 0 || index < end;) {
    NO_UNROLL
    for (u32 j = 0; j < VISITS; ++j) {
      Visit* visit = visits + j;
      if (visit->next == visit->end) {
        if (index == end) continue;
        visit_start(visit, tasks[index++], entries, shares, topics);
        ahead = max(ahead, visit->end);
        ++busy;
      }
      const u32 pair = visit->next;
      const u32 word = row_at(entries, pair);
      const u32 next_word = row_at(entries, pair + 1);
      const float count = count_at(entries, pair);
      for (u32 block = 0; block < BLOCKS; ++block) {
        const u32 offset = block * BLOCK;
        FOR_DEPTH(v) {
          vector_prefetch(row_in(means, next_word, ROW) + offset, v);
          if (VARIANCES) vector_prefetch(row_in(variances, next_word, ROW) + offset, v);
          TopicLanes topic;
          topic_load(&topic, topics, offset, v);
          Moments in_word;
          moments_load(&in_word, row_in(means, word, ROW) + offset, row_in(variances, word, ROW) + offset, v);
          const Terms terms = share_terms(&visit->moments[block][v], in_word, &topic, topics,
                                          lanes_load(shares + (u64)pair * ROW + offset, v), count);
          visit->weights[block][v] = terms.plain;
          if (VARIANCES) visit->spreads[block][v] = terms.spread;
        }
      }
    }

    // A separate loop, since both stages together are too long for out-of-order execution to overlap.
    NO_UNROLL
    for (u32 j = 0; j < VISITS; ++j) {
      Visit* visit = visits + j;
      if (visit->next == visit->end) continue;
      FOR_VECTORS(block, v) {
        vector_prefetch(shares + (u64)ahead * ROW + block * BLOCK, v);
        const Terms terms = {visit->weights[block][v], VARIANCES ? visit->spreads[block][v] : 0.0f};
        const lanes weights = visit->weights[block][v] = share_weights(terms);
        parts[block][j] = v > 0 ? parts[block][j] + weights : weights;
      }
      ++ahead;
    }

    lanes totals[BLOCKS];
    for (u32 block = 0; block < BLOCKS; ++block)
      totals[block] = lanes_join_rest(lanes_join_low(parts[block]));
    float inverses[4];
    vstore4(reciprocal(blocks_sum(totals, BLOCKS).s0123), 0, inverses);

    NO_UNROLL
    for (u32 j = 0; j < VISITS; ++j) {
      Visit* visit = visits + j;
      if (visit->next == visit->end) continue;
      const u32 pair = visit->next++;
      const float count = count_at(entries, pair);
      FOR_VECTORS(block, v) {
        lanes_store(shares + (u64)pair * ROW + block * BLOCK, v,
                    share_update(&visit->moments[block][v], visit->weights[block][v], inverses[j], count));
      }
      if (visit->next < visit->end) continue;
      FOR_VECTORS(block, v) {
        lanes_store(doc_table + (u64)visit->row * ROW + block * BLOCK, v, visit->moments[block][v].mean);
      }
      --busy;
    }
  }
}

INLINE void tally_words(GLOBAL const Task* tasks, u32 task_count, GLOBAL const Entry* entries,
                        GLOBAL const float* shares, GLOBAL i64* const* means, GLOBAL i64* const* variances,
                        float to_fixed) {
  // Shares miss the cache, so they are prefetched about 4 KiB ahead.
  const u32 lead = max(1024 / ROW, 1);
  Moments segment[BLOCKS][DEPTH];
  fixed mean_sums[BLOCKS][DEPTH];
  fixed variance_sums[BLOCKS][DEPTH];
  FOR_VECTORS(block, v) moments_start(&segment[block][v], 0.0f);

  const u32 end = run_start(tasks, task_count, 1);
  for (u32 index = run_start(tasks, task_count, 0); index < end; ++index) {
    const Task task = tasks[index];
    GLOBAL i64* mean_row = row_in(means, task.slot, ROW);
    GLOBAL i64* variance_row = row_in(variances, task.slot, ROW);
    FOR_VECTORS(block, v) {
      mean_sums[block][v] = fixed_load(mean_row + block * BLOCK, v);
      if (VARIANCES) variance_sums[block][v] = fixed_load(variance_row + block * BLOCK, v);
    }
    for (u32 pair = task.begin; pair < task.begin + task.length; ++pair) {
      row_prefetch(shares + (u64)row_at(entries, pair + lead) * ROW);
      GLOBAL const float* share = shares + (u64)row_at(entries, pair) * ROW;
      const float count = count_at(entries, pair);
      FOR_VECTORS(block, v) moments_add(&segment[block][v], lanes_load(share + block * BLOCK, v), count);
      if (((GLOBAL const i32*)(entries + pair))[1] >= 0) continue;
      FOR_VECTORS(block, v) {
        mean_sums[block][v] += fixed_of(segment[block][v].mean * to_fixed);
        if (VARIANCES) variance_sums[block][v] += fixed_of(segment[block][v].variance * to_fixed);
        moments_start(&segment[block][v], 0.0f);
      }
    }
    FOR_VECTORS(block, v) {
      fixed_store(mean_row + block * BLOCK, v, mean_sums[block][v]);
      if (VARIANCES) fixed_store(variance_row + block * BLOCK, v, variance_sums[block][v]);
    }
  }
}
