// Grid:    1-D, a group per chunk.
#include "group/histogram.cl"
#include "primitives/element.cl"

// Adds the values below `bins` to `tables`.
// Owner: on a GPU all groups share one table through atomics; on a CPU each has its own.
KERNEL_OF_GROUP(GROUP_SIZE)
histogram_count(u32 count, u32 chunk, GLOBAL const u32* RESTRICT values, u32 bins,
                GLOBAL u32* RESTRICT tables) {
  OPEN_HISTOGRAM(histogram, tables, bins);
  const u32 end = CHUNK_END;
  for (u32 at = CHUNK_FIRST + 4 * ITEM; at < end; at += 4 * GROUP_SIZE) {
    const Four four = load_four(values, at, end, bins);
    UNROLL
    for (u32 j = 0; j < 4; ++j) {
      if (four.at[j] < bins) add_to_histogram(histogram, four.at[j]);
    }
  }
  close_histogram(histogram);
}

// Adds up `copies` tables of `count` bins. `sums` may be the first.
// Owner: each bin has one item.
KERNEL_OF_GROUP(GROUP_SIZE)
histogram_merge(u32 count, u32 chunk, GLOBAL const u32* tables, u32 copies, GLOBAL u32* sums) {
  if (sums != tables) FOR_EACH_IN_CHUNK(bin) sums[bin] = tables[bin];
  for (u32 copy = 1; copy < copies; ++copy) {
    GLOBAL const u32* table = tables + (u64)copy * count;
    FOR_EACH_IN_CHUNK(bin) sums[bin] += table[bin];
  }
}
