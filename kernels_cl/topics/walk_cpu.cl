// The cpu shape of a pass: one work-item takes a run of whole rows, and needs no atomics. A row's pairs go through each
// stage in chunks, so that one lane sum or division serves 16 pairs, and latencies overlap.
#pragma once

#include "common/lane_sum.cl"
#include "topics/pair.cl"

// RowSum totals a row's segments, each cut to fixed point.
#if CONVERTS_IN_HALVES

// Converting floats to 64-bit integers would dominate. So a row is summed in two halves of 31 bits, and widened once.
typedef struct {
  uint16 high;
  uint16 low;
} RowSum;

INLINE RowSum row_sum_zero(void) {
  const RowSum zero = {(uint16)0, (uint16)0};
  return zero;
}

// `x` is not negative.
INLINE RowSum row_sum_add(RowSum sum, lanes x) {
  const int16 high = convert_int16(x * 0x1p-31f);
  sum.low += as_uint16(convert_int16(fma(convert_float16(high), lanes_of(-0x1p31f), x)));
  sum.high += as_uint16(high) + (sum.low >> 31);
  sum.low &= 0x7FFFFFFF;
  return sum;
}

INLINE Sum row_sum_total(RowSum sum) {
  return convert_long16(transposed_lanes(sum.high)) << 31 | convert_long16(transposed_lanes(sum.low));
}

// AVX2 has too few registers for both the row's sums and the inner loops. Not unrolling keeps the sums in memory.
#define FOR_ROW_SUMS(v) \
  NO_UNROLL             \
  for (u32 v = 0; v < DEPTH; ++v)

#else

typedef Sum RowSum;
#define row_sum_zero sum_zero
#define row_sum_add(sum, x) sum_add(sum, sum_of(x))
#define row_sum_total(sum) (sum)
#define FOR_ROW_SUMS FOR_DEPTH

#endif

#define WALK_SCRATCH(name) LOCAL scalar* name = 0
#define FOR_FOUR(j) \
  UNROLL            \
  for (u32 j = 0; j < 4; ++j)

#define CHUNK (CHUNK_VECTORS * VECTOR)

// One number for each pair of a chunk.
typedef union {
  lanes vector[CHUNK_VECTORS];
  scalar pair[CHUNK];
} PerPair;

// A chunk's partial lane sums: fours[b][i] holds four lanes for each of the pairs 4i to 4i + 3 in block b.
typedef lanes Fours[BLOCKS][CHUNK / 4];

INLINE lanes fours_total(Fours fours, u32 vector) {
  lanes totals[BLOCKS];
  for (u32 block = 0; block < BLOCKS; ++block) totals[block] = lanes_join_high(fours[block] + 4 * vector);
  return blocks_sum(totals, BLOCKS);
}

// Lanes beyond a short chunk are computed and ignored; they must only hold ordinary numbers.
INLINE void fours_start(Fours fours) {
  for (u32 block = 0; block < BLOCKS; ++block) {
    for (u32 i = 0; i < CHUNK / 4; ++i) fours[block][i] = 1.0f;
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
INLINE void chunk_weigh(const Own* owns, GLOBAL const Entry* entries, u32 size,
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
  lanes corrected[BLOCKS][CHUNK][DEPTH];
#endif
#if STEPS > 1
  lanes guesses[BLOCKS][CHUNK][DEPTH];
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

    for (u32 done = 0; done < task.length; done += CHUNK) {
      GLOBAL const Entry* entries = all_entries + task.begin + done;
      const u32 size = min(task.length - done, (u32)CHUNK);
      chunk_weigh(owns, entries, size, other_table, fours);

#if CORRECTED
      UNROLL
      for (u32 step = 0; step < STEPS; ++step) {
        if (step == steps_of(task)) break;
        for (u32 i = 0; i * VECTOR < size; ++i) factors.vector[i] = reciprocal(fours_total(fours, i));
        for (u32 block = 0; block < BLOCKS; ++block) {
          const Own own = owns[block];
          NO_UNROLL
          for (u32 i = 0; i < size; i += 4) {
            lanes parts[4];
            FOR_FOUR(j) {
              lanes other[DEPTH];
              other_load(other, other_table, entries + i + j, block);
              if (step == 0) other_prefetch(other_table, entries + size + i + j, block);
#if STEPS == 1
              parts[j] = pair_correct(&own, other, factors.pair[i + j]);
              FOR_DEPTH(v) corrected[block][i + j][v] = other[v];
#else
              parts[j] = pair_step(&own, other, guesses[block][i + j], corrected[block][i + j],
                                   factors.pair[i + j], step == 0);
#endif
            }
            fours[block][i / 4] = lanes_join_low(parts);
          }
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
                    table_value(row_sum_total(totals[block][v]), inverse_scale(to_fixed),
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
    for (u32 done = 0; done < task.length; done += CHUNK) {
      GLOBAL const Entry* entries = all_entries + task.begin + done;
      const u32 size = min(task.length - done, (u32)CHUNK);
      chunk_weigh(owns, entries, size, other_table, fours);
      for (u32 i = 0; i * VECTOR < size; ++i) {
        const float16 terms =
            exact_log16(convert_float16(fours_total(fours, i))) * (counts_of(entries, i) * to_fixed);
        score += fixed_of(to_lanes(LANE_INDEX < (i32)(size - i * VECTOR) ? terms : (float16)0.0f));
      }
    }
  }
  fixed_atomic_add(scores, group_index(0) % (SCORE_COUNTERS / VECTOR), score);
}
