// Reduce, scan, segmented scan, compaction and run finding, all by reduce-then-scan in two launches.
// The build sets one of PLAIN, SEGMENTED, COMPACT and RUNS, and at most one of MINIMUM and MAXIMUM.
// Grid:    1-D, a group per chunk, which is a multiple of TILE. An item takes four neighbours at a time.
// Order:   does not matter, since the operations are exact and associative.
#include "primitives/element.cl"

#define TILE (4 * GROUP_SIZE)
#define NEUTRAL (MINIMUM ? from_order(ALL_BITS) : MAXIMUM ? from_order(0) : 0)

INLINE element apply(element a, element b) {
  return MINIMUM   ? (to_order(b) < to_order(a) ? b : a)
         : MAXIMUM ? (to_order(b) > to_order(a) ? b : a)
                   : a + b;
}

#if PLAIN
typedef element Sum;
#define identity() NEUTRAL
#define join apply
#define sum_of(value, flag) (value)
#define result_of(sum) (sum)
#elif SEGMENTED
typedef struct {
  element value;  // Since the last start.
  element started;
} Sum;

INLINE Sum sum_of(element value, u32 flag) {
  const Sum sum = {value, flag};
  return sum;
}

INLINE Sum join(Sum a, Sum b) {
  return sum_of(b.started ? b.value : apply(a.value, b.value), a.started | b.started);
}
#define identity() sum_of(NEUTRAL, 0)
#define result_of(sum) (sum).value
#else
typedef u32 Sum;
#define identity() 0U
#define join(a, b) ((a) + (b))
#define sum_of(value, flag) (flag)
#endif

#include "group/scan.cl"

typedef struct {
  Four values;
  u32 flags;  // A byte each.
} Input;

#define FLAG(input, j) (u32)(((input).flags & 0xffU << 8 * (j)) != 0)

INLINE Input load_input(GLOBAL const element* values, GLOBAL const u8* flags, u32 first, u32 end) {
  Input input = {load_four(values, first, end, NEUTRAL), 0};
#if RUNS
  element previous = first != 0 && first < end ? values[first - 1] : ~input.values.at[0];
  UNROLL
  for (u32 j = 0; j < 4; ++j) {
    input.flags |= (u32)(first + j < end && input.values.at[j] != previous) << 8 * j;
    previous = input.values.at[j];
  }
#elif !PLAIN
  if (first + 4 <= end) {
    input.flags = *(GLOBAL const u32*)(flags + first);
  } else {
    for (u32 j = 0; first + j < end; ++j) input.flags |= (u32)flags[first + j] << 8 * j;
  }
#endif
  return input;
}

INLINE Sum total_of(Input input) {
  Sum sum = sum_of(input.values.at[0], FLAG(input, 0));
  UNROLL
  for (u32 j = 1; j < 4; ++j) sum = join(sum, sum_of(input.values.at[j], FLAG(input, j)));
  return sum;
}

// Owner: group g writes totals[g].
KERNEL_OF_GROUP(GROUP_SIZE)
scan_totals(u32 count, u32 chunk, GLOBAL const element* RESTRICT values, GLOBAL const u8* RESTRICT flags,
            GLOBAL Sum* RESTRICT totals) {
  LOCAL_ARRAY Sum scratch[GROUP_SCAN_SCRATCH];
  const u32 first = CHUNK_FIRST, end = CHUNK_END;
  Sum total = identity();
#if SEGMENTED || SHAPE_CPU
  for (u32 tile = first; tile < end; tile += TILE) {
    Sum of_tile;
    group_scan(total_of(load_input(values, flags, tile + 4 * ITEM, end)), &of_tile, scratch);
    total = join(total, of_tile);
  }
#else
  // Backwards, so that the next pass finds its first tiles in the cache.
  Sum own = identity();
  for (u32 left = (end - first + 4 * TILE - 1) / (4 * TILE); left > 0; --left) {
    Input inputs[4];
    UNROLL
    for (u32 j = 0; j < 4; ++j)
      inputs[j] = load_input(values, flags, first + (4 * left - 1 - j) * TILE + 4 * ITEM, end);
    UNROLL
    for (u32 j = 0; j < 4; ++j) own = join(own, total_of(inputs[j]));
  }
  group_scan(own, &total, scratch);
#endif
  if (ITEM == 0) totals[group_index(0)] = total;
}

// A scan writes `out`, which may be `values`. Compaction and run finding write the first `limit` flagged
// values to `out`, and how many there are to `found`; run finding also writes where they were to `places`.
// Owner: an element's item writes its result; the last group writes `found`.
KERNEL_OF_GROUP(GROUP_SIZE)
scan_spread(u32 count, u32 chunk, GLOBAL const element* values, GLOBAL const u8* flags,
            GLOBAL const Sum* totals, u32 inclusive, GLOBAL element* out, u32 limit, GLOBAL u32* places,
            GLOBAL u32* found) {
  LOCAL_ARRAY Sum scratch[GROUP_SCAN_SCRATCH];
  const u32 first = CHUNK_FIRST, end = CHUNK_END;
  Input next = load_input(values, flags, first + 4 * ITEM, end);

  const u32 earlier = group_index(0), share = (earlier + GROUP_SIZE - 1) / GROUP_SIZE;
  Sum own = identity(), carry;
  for (u32 group = ITEM * share; group < min((ITEM + 1) * share, earlier); ++group)
    own = join(own, totals[group]);
  group_scan(own, &carry, scratch);

  for (u32 tile = first; tile < end; tile += TILE) {
    const u32 at = tile + 4 * ITEM;
    Input input = next;
    next = load_input(values, flags, at + TILE, end);
    Sum of_tile;
    const Sum in_tile = group_scan(total_of(input), &of_tile, scratch);
    Sum before = join(carry, in_tile);
    carry = join(carry, of_tile);
    UNROLL
    for (u32 j = 0; j < 4; ++j) {
      const Sum through = join(before, sum_of(input.values.at[j], FLAG(input, j)));
#if PLAIN || SEGMENTED
      input.values.at[j] = inclusive ? result_of(through) : FLAG(input, j) ? NEUTRAL : result_of(before);
#else
      if (FLAG(input, j) && before < limit) {
        out[before] = input.values.at[j];
        if (RUNS) places[before] = at + j;
      }
#endif
      before = through;
    }
    if (PLAIN || SEGMENTED) store_four(out, at, end, input.values);
  }
#if COMPACT || RUNS
  if (ITEM == 0 && group_index(0) == group_count(0) - 1) *found = carry;
#endif
}

#if RUNS
// Owner: each of `count` runs has one item. The last run ends at `total`.
KERNEL_OF_GROUP(GROUP_SIZE)
run_lengths(u32 count, u32 chunk, GLOBAL const u32* places, u32 total, GLOBAL u32* lengths) {
  FOR_EACH_IN_CHUNK(run) lengths[run] = (run + 1 < count ? places[run + 1] : total) - places[run];
}
#endif
