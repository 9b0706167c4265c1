// PLSA as three matrix products, and the steps between them. With P(word | topic) in phi and the documents' rows in
// theta: R = counts / (theta phi^T); theta becomes theta .* (R phi); the words' sums gain phi .* (R^T theta).
// The kernels with `rows` have a 1-D grid, of SLICES items for each run of RUN rows.
#include "topics/score.cl"

#define FOR_OWN_ROWS(index, rows)                  \
  for (u64 index = global_index(0) / SLICES * RUN; \
       index < (rows) && index < (global_index(0) / SLICES + 1) * RUN; ++index)
#define OWN_SLICE ((u32)(global_index(0) % SLICES))

// phi = the word table's rows from `first` on, over the topics' totals.
KERNEL_OF_GROUP(GROUP_SIZE)
dense_scale(GLOBAL const scalar* RESTRICT word_table, u32 first, u32 rows,
            GLOBAL const scalar* RESTRICT inverse_totals, GLOBAL scalar* RESTRICT phi) {
  const u32 offset = float_offset(OWN_SLICE);
  FOR_OWN_ROWS(index, rows) {
    FOR_DEPTH(v) {
      lanes_store(phi + index * ROW + offset, v,
                  lanes_load(word_table + (first + index) * ROW + offset, v) *
                      lanes_load(inverse_totals + offset, v));
    }
  }
}

INLINE u32 first_with_word(GLOBAL const Entry* entries, u32 count, u32 word) {
  u32 low = 0;
  for (u32 high = count; low < high;) {
    const u32 middle = low + (high - low) / 2;
    if (entry_row(entries[middle]) < word) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Replaces a tile of probabilities by R. Its rows are the documents from `first_document`, which have a task each,
// and its columns are the words from `first_word`. The counts stay sparse: each pair also zeroes the cells before it.
// Grid:    1-D, a group for each document.
KERNEL_OF_GROUP(GROUP_SIZE)
dense_divide(GLOBAL const Task* RESTRICT tasks, GLOBAL const Entry* RESTRICT all_entries, u32 first_document,
             u32 first_word, u32 words, u32 pitch, GLOBAL scalar* RESTRICT tile) {
  const Task task = tasks[first_document + group_index(0)];
  GLOBAL const Entry* entries = all_entries + task.begin;
  GLOBAL scalar* row = tile + (u64)group_index(0) * pitch;
  const u32 first = first_with_word(entries, task.length, first_word);
  const u32 end = first_with_word(entries, task.length, first_word + words);
  for (u32 index = first + item_index(0); index <= end; index += GROUP_SIZE) {
    const u32 column = index < end ? entry_row(entries[index]) - first_word : words;
    for (u32 gap = index > first ? entry_row(entries[index - 1]) - first_word + 1 : 0; gap < column; ++gap)
      row[gap] = 0.0f;
    if (index < end) row[column] = exact_divide((scalar)fabs(entries[index].y), row[column]);
  }
}

// Adds phi .* `product`, which is R^T theta over one shard, to the sums from row `first` on.
KERNEL_OF_GROUP(GROUP_SIZE)
dense_tally(GLOBAL const scalar* RESTRICT phi, GLOBAL const scalar* RESTRICT product, u32 first, u32 rows,
            GLOBAL i64* RESTRICT sums, float to_fixed) {
  FOR_OWN_ROWS(index, rows) {
    const u64 at = index * ROW + float_offset(OWN_SLICE);
    GLOBAL i64* sum = sums + (first + index) * SUM_ROW + fixed_offset(OWN_SLICE);
    FOR_DEPTH(v) {
      const lanes count = lanes_load(phi + at, v) * lanes_load(product + at, v);
      sum_store(sum, v, sum_add(sum_load(sum, v), sum_of(count * lanes_of(to_fixed))));
    }
  }
}

// theta = prior + theta .* `product`, which is R phi.
KERNEL_OF_GROUP(GROUP_SIZE)
dense_documents(GLOBAL scalar* RESTRICT theta, GLOBAL const scalar* RESTRICT product, u32 rows, float prior) {
  FOR_OWN_ROWS(index, rows) {
    const u64 at = index * ROW + float_offset(OWN_SLICE);
    FOR_DEPTH(v) {
      lanes_store(theta + at, v,
                  fma(lanes_load(theta + at, v), lanes_load(product + at, v), lanes_of(prior)));
    }
  }
}
