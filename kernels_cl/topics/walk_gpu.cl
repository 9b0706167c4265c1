// The gpu shape of a pass: a team of items takes a task, and each item keeps a slice of the row in registers.
// A group's tasks fall in length, so the first of those that move together sets the number of steps for all.
#pragma once

#include "topics/pair.cl"

#define TEAM SLICES
#define SUMS PAIRS_AT_ONCE
#include "common/lane_sum.cl"

// Items that must loop equally often: a warp, or with barriers the group.
#define IN_STEP (SHUFFLED == TEAM ? SHUFFLE_WIDTH : GROUP_SIZE)

#define WALK_SCRATCH(name) LOCAL_ARRAY float name[TEAM_SCRATCH]
#define FOR_PAIRS(j) \
  UNROLL             \
  for (u32 j = 0; j < PAIRS_AT_ONCE; ++j)

typedef struct {
  Task task;
  u32 slice;
  u32 steps;
  GLOBAL const Entry* entries;
  GLOBAL const float* others;
  Own own;
} Walk;

INLINE void walk_start(Walk* walk, GLOBAL const Task* tasks, GLOBAL const Entry* entries,
                       GLOBAL const float* own_table, GLOBAL const float* other_table,
                       GLOBAL const float* inverse_totals, float own_prior) {
  GLOBAL const Task* first = tasks + group_index(0) * (GROUP_SIZE / TEAM);
  walk->task = first[item_index(0) / TEAM];
  walk->slice = item_index(0) % TEAM;
  walk->steps = first[item_index(0) / IN_STEP * (IN_STEP / TEAM)].length;
  walk->entries = entries + walk->task.begin;
  const u32 offset = float_offset(walk->slice);
  walk->others = other_table + offset;
  // A filler task has no row, and the one it names may be changing; any positive numbers will do.
  GLOBAL const float* row = walk->task.length > 0 ? own_table + (u64)walk->task.row * ROW : other_table;
  own_load(&walk->own, row + offset, inverse_totals + offset, own_prior);
}

// Past the task's end: row 0 with a count of 0, which adds nothing.
INLINE Entry walk_entry(const Walk* walk, u32 index) {
  Entry entry = {0.0f, 0.0f};
  if (index < walk->task.length) entry = load_once(walk->entries + index);
  return entry;
}

// Entries come four at a time, one to each of four items, which then pass them round.
// Takes `held`, the entries from `four` on, and loads the pairs from `four + first` on.
INLINE void walk_load(const Walk* walk, Entry held, u32 four, u32 first, lanes other[][DEPTH],
                      float* counts) {
  FOR_PAIRS(j) {
#if SHUFFLE_WIDTH
    const Entry entry = {shuffle_in_four(held.x, first + j), shuffle_in_four(held.y, first + j)};
#else
    const Entry entry = walk_entry(walk, four + first + j);
#endif
    counts[j] = fabs(entry.y);
    FOR_DEPTH(v) other[j][v] = lanes_load(walk->others + (u64)entry_row(entry) * ROW, v);
  }
}

INLINE void walk_weigh(const Walk* walk, lanes other[][DEPTH], float* weights, LOCAL float* scratch) {
  lanes parts[PAIRS_AT_ONCE];
  FOR_PAIRS(j) parts[j] = pair_weight(&walk->own, other[j]);
  team_sum(parts, weights, scratch);
}

INLINE void walk_update(GLOBAL const Task* tasks, u32 task_count, GLOBAL const Entry* entries,
                        GLOBAL float* own_table, GLOBAL const float* other_table,
                        GLOBAL const float* inverse_totals, GLOBAL i64* sums, float own_prior,
                        float other_prior, float to_fixed, LOCAL float* scratch) {
  Walk walk;
  walk_start(&walk, tasks, entries, own_table, other_table, inverse_totals, own_prior);
  lanes segment[DEPTH];
  FOR_DEPTH(v) segment[v] = lanes_of(0.0f);

  Entry next = walk_entry(&walk, walk.slice % 4);
  NO_UNROLL
  for (u32 four = 0; four < walk.steps; four += 4) {
    const Entry held = next;
    next = walk_entry(&walk, four + 4 + walk.slice % 4);
    UNROLL
    for (u32 first = 0; first < 4; first += PAIRS_AT_ONCE) {
#if SHUFFLED == TEAM
      if (first > 0 && four + first >= walk.steps) break;
#endif
      lanes other[PAIRS_AT_ONCE][DEPTH];
      float counts[PAIRS_AT_ONCE];
      float weights[PAIRS_AT_ONCE];
      walk_load(&walk, held, four, first, other, counts);
      walk_weigh(&walk, other, weights, scratch);
#if CORRECTED
      lanes parts[PAIRS_AT_ONCE];
      FOR_PAIRS(j) parts[j] = pair_correct(&walk.own, other[j], reciprocal(weights[j]), other_prior);
      team_sum(parts, weights, scratch);
#endif
      FOR_PAIRS(j) pair_add(segment, other[j], counts[j] * reciprocal(weights[j]));
    }
  }

  if (walk.task.length > 0) {
    FOR_DEPTH(v) {
      const fixed total = segment_total(&walk.own, segment, v, to_fixed);
      if (walk.task.slot == IN_PLACE) {
        lanes_store(own_table + (u64)walk.task.row * ROW + float_offset(walk.slice), v,
                    table_value(total, 1.0f / to_fixed, own_prior));
      } else {
        fixed_atomic_add(sums + (u64)walk.task.slot * ROW + fixed_offset(walk.slice), v, total);
      }
    }
  }
}

INLINE void walk_score(GLOBAL const Task* tasks, u32 task_count, GLOBAL const Entry* entries,
                       GLOBAL const float* own_table, GLOBAL const float* other_table,
                       GLOBAL const float* inverse_totals, GLOBAL i64* scores, float to_fixed,
                       LOCAL float* scratch) {
  Walk walk;
  walk_start(&walk, tasks, entries, own_table, other_table, inverse_totals, 0.0f);
  i64 score = 0;
  NO_UNROLL
  for (u32 four = 0; four < walk.steps; four += 4) {
    const Entry held = walk_entry(&walk, four + walk.slice % 4);
    // The weight of this item's entry. Picking it with ?: makes a switch that Oclgrind 21 misreads.
    float weight = 0.0f;
    UNROLL
    for (u32 first = 0; first < 4; first += PAIRS_AT_ONCE) {
      lanes other[PAIRS_AT_ONCE][DEPTH];
      float counts[PAIRS_AT_ONCE];
      float weights[PAIRS_AT_ONCE];
      walk_load(&walk, held, four, first, other, counts);
      walk_weigh(&walk, other, weights, scratch);
      FOR_PAIRS(j) weight = fma(weights[j], (float)(walk.slice % 4 == first + j), weight);
    }
    score += (i64)(exact_log(weight) * (fabs(held.y) * to_fixed));
  }
  if (walk.slice < 4) atomic_add_i64(scores + global_index(0) % SCORE_COUNTERS, score);
}
