// The gpu shape of collapsed variational Bayes: a cluster takes a document, and each item keeps a slice of its
// statistics in registers.
#pragma once

#include "topics/share.cl"

// All that a pair needs from memory.
typedef struct {
  float count;
  lanes share[DEPTH];
  Moments word[DEPTH];
} Loaded;

// Past the task's end, a share of 0 changes nothing.
INLINE void pair_load(Loaded* pair, const Walk* walk, u32 index, Entry entry, GLOBAL const float* own_shares,
                      GLOBAL const float* const* means, GLOBAL const float* const* variances) {
  const u32 offset = float_offset(walk->slice);
  pair->count = fabs(entry.y);
  FOR_DEPTH(v) {
    pair->share[v] = lanes_of(0.0f);
    if (index < walk->task.length) pair->share[v] = lanes_load(own_shares + (u64)index * ROW, v);
    moments_load(pair->word + v, row_in(means, entry_row(entry), ROW) + offset,
                 row_in(variances, entry_row(entry), ROW) + offset, v);
  }
}

INLINE void visit_documents(GLOBAL const Task* tasks, GLOBAL const Entry* entries, GLOBAL float* shares,
                            GLOBAL float* doc_table, GLOBAL const float* const* means,
                            GLOBAL const float* const* variances, const Topics* topics, PairRange range,
                            GLOBAL float* carried, LOCAL float* scratch) {
  const Walk walk = walk_start(tasks, entries);
  const u32 offset = float_offset(walk.slice);
  GLOBAL float* own_shares = shares + (u64)walk.task.begin * ROW + offset;
  Cluster cluster = {scratch, 0};
  TopicLanes topic[DEPTH];
  Moments document[DEPTH];
  FOR_DEPTH(v) {
    topic_load(topic + v, topics, offset, v);
    moments_start(document + v, topic[v].alpha);
  }
  const bool partial = LONG_DOCUMENTS && carried;
  if (partial) carried += global_index(0) / CLUSTER_SIZE * 2 * ROW + offset;
  if (partial && range.sum_first != 0) {
    FOR_DEPTH(v) moments_load(document + v, carried, carried + ROW, v);
  }
  const u32 sum_end = partial ? min(walk.task.length, range.sum_end) : walk.task.length;
  _Pragma("unroll 8") for (u32 index = partial ? range.sum_first : 0; index < sum_end; ++index) {
    const float count = fabs(walk.entries[index].y);
    FOR_DEPTH(v) moments_add(document + v, lanes_load(own_shares + (u64)index * ROW, v), count);
  }

  // Rows are fetched a pair ahead, and entries two.
  const u32 first = partial ? range.visit_first : 0;
  const u32 end = partial ? min(walk.steps, range.visit_end) : walk.steps;
  Loaded next;
  pair_load(&next, &walk, first, walk_entry(&walk, first), own_shares, means, variances);
  Entry later = walk_entry(&walk, first + 1);
  NO_UNROLL
  for (u32 index = first; index < end; ++index) {
    const Loaded pair = next;
    pair_load(&next, &walk, index + 1, later, own_shares, means, variances);
    later = walk_entry(&walk, index + 2);

    lanes weights[DEPTH];
    lanes part = lanes_of(0.0f);
    FOR_DEPTH(v) {
      weights[v] = share_weights(
          share_terms(document + v, pair.word[v], topic + v, topics, pair.share[v], pair.count));
      part = v > 0 ? part + weights[v] : weights[v];
    }
    float total;
    cluster_sum(&part, &total, &cluster);
    const float inverse = reciprocal(total);
    FOR_DEPTH(v) {
      const lanes share = share_update(document + v, weights[v], inverse, pair.count);
      if (index < walk.task.length) lanes_store(own_shares + (u64)index * ROW, v, share);
    }
  }
  if (partial) {
    FOR_DEPTH(v) lanes_store(carried, v, document[v].mean);
    FOR_DEPTH(v) lanes_store(carried + ROW, v, document[v].variance);
  }
  if (walk.task.length > 0) {
    FOR_DEPTH(v) lanes_store(doc_table + (u64)walk.task.row * ROW + offset, v, document[v].mean);
  }
}

INLINE void tally_words(GLOBAL const Task* tasks, u32 task_count, GLOBAL const Entry* entries,
                        GLOBAL const float* shares, GLOBAL i64* const* means, GLOBAL i64* const* variances,
                        float to_fixed) {
  const Walk walk = walk_start(tasks, entries);
  if (walk.task.length == 0) return;
  Moments segment[DEPTH];
  FOR_DEPTH(v) moments_start(segment + v, lanes_of(0.0f));
  _Pragma("unroll 4") for (u32 index = 0; index < walk.task.length; ++index) {
    const Entry entry = walk.entries[index];
    GLOBAL const float* share = shares + (u64)entry_row(entry) * ROW + float_offset(walk.slice);
    FOR_DEPTH(v) moments_add(segment + v, lanes_load(share, v), fabs(entry.y));
  }
  FOR_DEPTH(v) {
    fixed_atomic_add(row_in(means, walk.task.slot, ROW) + fixed_offset(walk.slice), v,
                     fixed_of(segment[v].mean * lanes_of(to_fixed)));
    if (VARIANCES) {
      fixed_atomic_add(row_in(variances, walk.task.slot, ROW) + fixed_offset(walk.slice), v,
                       fixed_of(segment[v].variance * lanes_of(to_fixed)));
    }
  }
}
