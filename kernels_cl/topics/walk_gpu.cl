// The gpu shape of a pass: a cluster of neighbouring work-items takes a task, and each keeps a slice of the row in
// registers. A group's tasks are sorted longest first, so the first of those in lockstep sets the steps for all.
#pragma once

#include "topics/pair.cl"

#define CLUSTER_SIZE SLICES
#define SUMS PAIRS_AT_ONCE
#include "common/lane_sum.cl"

// Items that must loop equally often: a sub-group, or with barriers the group.
#define IN_STEP (SHUFFLED == CLUSTER_SIZE ? SUB_GROUP_ITEMS : GROUP_SIZE)

#define WALK_SCRATCH CLUSTER_SCRATCH
#define FOR_PAIRS(j) \
  UNROLL             \
  for (u32 j = 0; j < PAIRS_AT_ONCE; ++j)

typedef struct {
  Task task;
  u32 slice;
  u32 steps;
  GLOBAL const Entry* entries;
} Walk;

INLINE Walk walk_start(GLOBAL const Task* tasks, GLOBAL const Entry* entries) {
  GLOBAL const Task* first = tasks + group_index(0) * (GROUP_SIZE / CLUSTER_SIZE);
  Walk walk;
  walk.task = first[item_index(0) / CLUSTER_SIZE];
  walk.slice = item_index(0) % CLUSTER_SIZE;
  walk.steps = first[item_index(0) / IN_STEP * (IN_STEP / CLUSTER_SIZE)].length;
  walk.entries = entries + walk.task.begin;
  return walk;
}

// A padding task names a row that another task may be writing, so it reads the prior instead.
INLINE void walk_own(Own* own, const Walk* walk, GLOBAL const scalar* row, const Columns* columns) {
  own_load(own, walk->task.length > 0 ? row : columns->own_prior, columns, float_offset(walk->slice));
}

// Past the task's end: row 0 with a count of 0, which adds nothing.
INLINE Entry walk_entry(const Walk* walk, u32 index) {
  Entry entry = {0.0f, 0.0f};
  if (index < walk->task.length) entry = load_once(walk->entries + index);
  return entry;
}

// Four entries, which four items share: each loads one, or without shuffles all of them.
#define HELD_ENTRIES (SUB_GROUP_ITEMS > 1 ? 1 : 4)
typedef struct {
  Entry at[HELD_ENTRIES];
} Held;

INLINE void walk_hold(Held* held, const Walk* walk, u32 four) {
  UNROLL
  for (u32 i = 0; i < HELD_ENTRIES; ++i)
    held->at[i] = walk_entry(walk, four + (HELD_ENTRIES == 1 ? walk->slice % 4 : i));
}

// Loads the rows of the held pairs from `first` on.
INLINE void walk_load(const Walk* walk, GLOBAL const scalar* const* table, const Held* held, u32 first,
                      lanes other[][DEPTH], float* counts) {
  FOR_PAIRS(j) {
    Entry entry = held->at[(first + j) % HELD_ENTRIES];
    SHUFFLE_WORDS(shuffle_in_four, Entry, entry, first + j)
    counts[j] = fabs(entry.y);
    FOR_DEPTH(v)
    other[j][v] = lanes_load(row_in(table, entry_row(entry), ROW) + float_offset(walk->slice), v);
  }
}

INLINE void walk_weigh(const Own* own, lanes other[][DEPTH], scalar* weights, Cluster* cluster) {
  lanes parts[PAIRS_AT_ONCE];
  FOR_PAIRS(j) parts[j] = pair_weight(own, other[j]);
  cluster_sum(parts, weights, cluster);
}

// Replaces `other` by the corrected weights, and `totals` by theirs.
INLINE void walk_correct(const Own* own, const Walk* walk, lanes other[][DEPTH], scalar* totals,
                         Cluster* cluster) {
#if STEPS == 1
  lanes parts[PAIRS_AT_ONCE];
  FOR_PAIRS(j) parts[j] = pair_correct(own, other[j], reciprocal(totals[j]));
  cluster_sum(parts, totals, cluster);
#elif STEPS > 1
  lanes parts[PAIRS_AT_ONCE];
  lanes guesses[PAIRS_AT_ONCE][DEPTH];
  lanes weights[PAIRS_AT_ONCE][DEPTH];
  UNROLL
  for (u32 step = 0; step < STEPS; ++step) {
    // After a task's last step its sums stay the same, but the group must take them together.
    if (step < steps_of(walk->task)) {
      FOR_PAIRS(j)
      parts[j] = pair_step(own, other[j], guesses[j], weights[j], reciprocal(totals[j]), step == 0);
    }
    cluster_sum(parts, totals, cluster);
  }
  FOR_PAIRS(j) {
    FOR_DEPTH(v) other[j][v] = weights[j][v];
  }
#endif
}

INLINE void walk_update(GLOBAL const Task* tasks, u32 task_count, GLOBAL const Entry* entries,
                        GLOBAL scalar* const* own_table, GLOBAL const scalar* const* other_table,
                        const Columns* columns, GLOBAL i64* const* sums, float to_fixed,
                        LOCAL scalar* scratch) {
  const Walk walk = walk_start(tasks, entries);
  GLOBAL scalar* row = row_in(own_table, walk.task.row, ROW);
  Cluster cluster = {scratch, 0};
  Own own;
  walk_own(&own, &walk, row, columns);
  lanes segment[DEPTH];
  FOR_DEPTH(v) segment[v] = lanes_of(0.0f);

  Held next;
  walk_hold(&next, &walk, 0);
  NO_UNROLL
  for (u32 four = 0; four < walk.steps; four += 4) {
    const Held held = next;
    walk_hold(&next, &walk, four + 4);
    UNROLL
    for (u32 first = 0; first < 4; first += PAIRS_AT_ONCE) {
#if SHUFFLED == CLUSTER_SIZE
      if (first > 0 && four + first >= walk.steps) break;
#endif
      lanes other[PAIRS_AT_ONCE][DEPTH];
      float counts[PAIRS_AT_ONCE];
      scalar weights[PAIRS_AT_ONCE];
      walk_load(&walk, other_table, &held, first, other, counts);
      walk_weigh(&own, other, weights, &cluster);
      walk_correct(&own, &walk, other, weights, &cluster);
      FOR_PAIRS(j) pair_add(segment, other[j], counts[j] * reciprocal(weights[j]));
    }
  }

  if (walk.task.length > 0) {
    FOR_DEPTH(v) {
      const Sum total = sum_of(segment_units(&own, segment, v, to_fixed));
      if (walk.task.slot == IN_PLACE) {
        lanes_store(row + float_offset(walk.slice), v,
                    table_value(total, inverse_scale(to_fixed),
                                prior_load(columns->own_prior, float_offset(walk.slice), v)));
      } else {
        sum_atomic_add(row_in(sums, walk.task.slot, SUM_ROW) + fixed_offset(walk.slice), v, total);
      }
    }
  }
}

INLINE void walk_score(GLOBAL const Task* tasks, u32 task_count, GLOBAL const Entry* entries,
                       GLOBAL const scalar* own_table, GLOBAL const scalar* const* other_table,
                       const Columns* columns, GLOBAL i64* scores, float to_fixed, LOCAL scalar* scratch) {
  const Walk walk = walk_start(tasks, entries);
  Cluster cluster = {scratch, 0};
  Own own;
  walk_own(&own, &walk, own_table + (u64)walk.task.row * ROW, columns);
  i64 score = 0;
  NO_UNROLL
  for (u32 four = 0; four < walk.steps; four += 4) {
    Held held;
    walk_hold(&held, &walk, four);
    const Entry entry = HELD_ENTRIES == 1 ? held.at[0] : walk_entry(&walk, four + walk.slice % 4);
    // The weight of this item's entry. Picking it with ?: makes a switch that Oclgrind 21 misreads.
    float weight = 0.0f;
    UNROLL
    for (u32 first = 0; first < 4; first += PAIRS_AT_ONCE) {
      lanes other[PAIRS_AT_ONCE][DEPTH];
      float counts[PAIRS_AT_ONCE];
      scalar weights[PAIRS_AT_ONCE];
      walk_load(&walk, other_table, &held, first, other, counts);
      walk_weigh(&own, other, weights, &cluster);
      FOR_PAIRS(j) weight = fma((float)weights[j], (float)(walk.slice % 4 == first + j), weight);
    }
    score += (i64)(exact_log(weight) * (fabs(entry.y) * to_fixed));
  }
  if (walk.slice < 4) atomic_add_i64(scores + global_index(0) % SCORE_COUNTERS, score);
}
