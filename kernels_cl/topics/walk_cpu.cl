// The cpu shape of a pass: one item takes a run of whole rows, and needs no atomics.
// A row's pairs go through each stage in bunches, so that a lane sum or a division serves 16 of them
// and the stages' latencies overlap.
#pragma once

#include "common/lane_sum.cl"
#include "topics/pair.cl"
#include "topics/row_sum_cpu.cl"

#define WALK_SCRATCH(name) LOCAL scalar* name = 0
#define FOR_FOUR(j) \
  UNROLL            \
  for (u32 j = 0; j < 4; ++j)

#define BUNCH (BUNCH_VECTORS * VECTOR)

// One number for each pair of a bunch.
typedef union {
  lanes vector[BUNCH_VECTORS];
  scalar pair[BUNCH];
} PerPair;

// The lane sums of a bunch in progress: fours[b][i] holds four lanes for each of the pairs 4i to 4i + 3 in
// block b.
typedef lanes Fours[BLOCKS][BUNCH / 4];

INLINE lanes fours_total(Fours fours, u32 vector) {
  lanes totals[BLOCKS];
  for (u32 block = 0; block < BLOCKS; ++block) totals[block] = lanes_join_high(fours[block] + 4 * vector);
  return blocks_sum(totals, BLOCKS);
}

// Lanes beyond a short bunch are computed and ignored; they must only hold ordinary numbers.
INLINE void fours_start(Fours fours) {
  for (u32 block = 0; block < BLOCKS; ++block) {
    for (u32 i = 0; i < BUNCH / 4; ++i) fours[block][i] = 1.0f;
  }
}

INLINE float16 counts_of(GLOBAL const Entry* entries, u32 vector) {
  GLOBAL const float* words = (GLOBAL const float*)entries;
  return fabs((float16)(vload16(2 * vector, words).odd, vload16(2 * vector + 1, words).odd));
}

INLINE void other_load(lanes* other, GLOBAL const scalar* const* table, GLOBAL const Entry* entry,
                       u32 block) {
  const u32 row = *(GLOBAL const u32*)entry;
  FOR_DEPTH(v) other[v] = lanes_load(row_in(table, row, ROW) + block * BLOCK, v);
}

INLINE void other_prefetch(GLOBAL const scalar* const* table, GLOBAL const Entry* entry, u32 block) {
  const u32 row = *(GLOBAL const u32*)entry;
  FOR_DEPTH(v) vector_prefetch(row_in(table, row, ROW) + block * BLOCK, v);
}

// The first task of this item's run, or with `next` of the following item's. Runs hold equally many entries.
INLINE u32 run_start(GLOBAL const Task* tasks, u32 task_count, u32 next) {
  const u64 entry_count = tasks[task_count - 1].begin + tasks[task_count - 1].length - tasks[0].begin;
  const u64 target = tasks[0].begin + entry_count * (group_index(0) + next) / group_count(0);
  u32 low = 0;
  for (u32 high = task_count; low < high;) {
    const u32 middle = low + (high - low) / 2;
    if (tasks[middle].begin < target) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Like the other stages, this runs on to a multiple of four pairs; the entries are padded for that.
INLINE void bunch_weigh(const Own* owns, GLOBAL const Entry* entries, u32 size,
                        GLOBAL const scalar* const* other_table, Fours fours) {
  for (u32 block = 0; block < BLOCKS; ++block) {
    const Own own = owns[block];
    NO_UNROLL
    for (u32 i = 0; i < size; i += 4) {
      lanes parts[4];
      FOR_FOUR(j) {
        lanes other[DEPTH];
        other_load(other, other_table, entries + i + j, block);
        parts[j] = pair_weight(&own, other);
      }
      fours[block][i / 4] = lanes_join_low(parts);
    }
  }
}

INLINE void walk_update(GLOBAL const Task* tasks, u32 task_count, GLOBAL const Entry* all_entries,
                        GLOBAL scalar* const* own_table, GLOBAL const scalar* const* other_table,
                        const Columns* columns, GLOBAL i64* const* sums, float to_fixed,
                        LOCAL scalar* unused) {
  Own owns[BLOCKS];
  lanes segments[BLOCKS][DEPTH];
  RowSum totals[BLOCKS][DEPTH];
  Fours fours;
  PerPair factors;
#if CORRECTED
  lanes corrected[BLOCKS][BUNCH][DEPTH];
#endif
  fours_start(fours);

  const u32 end = run_start(tasks, task_count, 1);
  for (u32 index = run_start(tasks, task_count, 0); index < end; ++index) {
    const Task task = tasks[index];
    GLOBAL scalar* row = row_in(own_table, task.row, ROW);
    for (u32 block = 0; block < BLOCKS; ++block) {
      own_load(owns + block, row, columns, block * BLOCK);
      FOR_DEPTH(v) segments[block][v] = 0.0f;
      FOR_DEPTH(v) totals[block][v] = row_sum_zero();
    }

    for (u32 done = 0; done < task.length; done += BUNCH) {
      GLOBAL const Entry* entries = all_entries + task.begin + done;
      const u32 size = min(task.length - done, (u32)BUNCH);
      bunch_weigh(owns, entries, size, other_table, fours);

#if CORRECTED
      for (u32 i = 0; i * VECTOR < size; ++i) factors.vector[i] = reciprocal(fours_total(fours, i));
      for (u32 block = 0; block < BLOCKS; ++block) {
        const Own own = owns[block];
        NO_UNROLL
        for (u32 i = 0; i < size; i += 4) {
          lanes parts[4];
          FOR_FOUR(j) {
            lanes other[DEPTH];
            other_load(other, other_table, entries + i + j, block);
            other_prefetch(other_table, entries + size + i + j, block);
            parts[j] = pair_correct(&own, other, factors.pair[i + j]);
            FOR_DEPTH(v) corrected[block][i + j][v] = other[v];
          }
          fours[block][i / 4] = lanes_join_low(parts);
        }
      }
#endif

      for (u32 i = 0; i * VECTOR < size; ++i) {
        factors.vector[i] = to_lanes(counts_of(entries, i)) * reciprocal(fours_total(fours, i));
      }
      for (u32 block = 0; block < BLOCKS; ++block) {
        lanes segment[DEPTH];
        FOR_DEPTH(v) segment[v] = segments[block][v];
        NO_UNROLL
        for (u32 i = 0; i < size; ++i) {
#if CORRECTED
          pair_add(segment, corrected[block][i], factors.pair[i]);
#else
          lanes other[DEPTH];
          other_load(other, other_table, entries + i, block);
          other_prefetch(other_table, entries + size + i, block);
          pair_add(segment, other, factors.pair[i]);
#endif
          if (((GLOBAL const i32*)(entries + i))[1] < 0) {
            FOR_DEPTH(v) segments[block][v] = segment[v];
            FOR_ROW_SUMS(v) {
              totals[block][v] =
                  row_sum_add(totals[block][v], segment_units(owns + block, segments[block], v, to_fixed));
            }
            FOR_DEPTH(v) segment[v] = 0.0f;
          }
        }
        FOR_DEPTH(v) segments[block][v] = segment[v];
      }
    }

    for (u32 block = 0; block < BLOCKS; ++block) {
      if (task.slot == IN_PLACE) {
        FOR_DEPTH(v)
        lanes_store(row + block * BLOCK, v,
                    table_value(row_sum_total(totals[block][v]), 1.0f / to_fixed,
                                prior_load(columns->own_prior, block * BLOCK, v)));
      } else {
        GLOBAL i64* sum = row_in(sums, task.slot, SUM_ROW) + block * BLOCK;
        FOR_DEPTH(v) sum_store(sum, v, sum_add(sum_load(sum, v), row_sum_total(totals[block][v])));
      }
    }
  }
}

INLINE void walk_score(GLOBAL const Task* tasks, u32 task_count, GLOBAL const Entry* all_entries,
                       GLOBAL const scalar* own_table, GLOBAL const scalar* const* other_table,
                       const Columns* columns, GLOBAL i64* scores, float to_fixed, LOCAL scalar* unused) {
  Own owns[BLOCKS];
  Fours fours;
  fixed score = fixed_zero();
  fours_start(fours);

  const u32 end = run_start(tasks, task_count, 1);
  for (u32 index = run_start(tasks, task_count, 0); index < end; ++index) {
    const Task task = tasks[index];
    for (u32 block = 0; block < BLOCKS; ++block) {
      own_load(owns + block, own_table + (u64)task.row * ROW, columns, block * BLOCK);
    }
    for (u32 done = 0; done < task.length; done += BUNCH) {
      GLOBAL const Entry* entries = all_entries + task.begin + done;
      const u32 size = min(task.length - done, (u32)BUNCH);
      bunch_weigh(owns, entries, size, other_table, fours);
      for (u32 i = 0; i * VECTOR < size; ++i) {
        const float16 terms =
            exact_log16(convert_float16(fours_total(fours, i))) * (counts_of(entries, i) * to_fixed);
        score += fixed_of(to_lanes(LANE_INDEX < (i32)(size - i * VECTOR) ? terms : (float16)0.0f));
      }
    }
  }
  fixed_atomic_add(scores, group_index(0) % (SCORE_COUNTERS / VECTOR), score);
}
