// Uses every sub-group operation, directly and through group/, for the host to compare with its own results.
// The build defines GROUP_SIZE, DIGIT_BITS and KEYS_PER_ITEM.
#include "group/rank.cl"
#include "group/reduce.cl"

#define join_sums(x, other) (*(x) += *(other))
#define join_maxima(x, other) (*(x) = max(*(x), *(other)))
DEFINE_GROUP_REDUCE(group_sum, u32, sub_group_sum, join_sums)
DEFINE_GROUP_REDUCE(group_max, u32, sub_group_max, join_maxima)

// Result r of item i goes to results[r * GROUP_SIZE + i], in the order of lib/compute/sub_group_probe.cpp.
// Grid:    one group.
KERNEL_OF_GROUP(GROUP_SIZE) probe_sub_groups(GLOBAL const u32* words, GLOBAL u32* results) {
  LOCAL_ARRAY u32 sums[GROUP_REDUCE_SCRATCH], maxima[GROUP_REDUCE_SCRATCH], scratch[GROUP_SCAN_SCRATCH];
  LOCAL_ARRAY Counter counters[RANK_COUNTERS];
  const u32 word = words[ITEM];
  u32 total;
  results[ITEM] = group_scan(word, &total, scratch);
  results[GROUP_SIZE + ITEM] = group_sum(word, sums);
  results[2 * GROUP_SIZE + ITEM] = group_max(word, maxima);
  results[3 * GROUP_SIZE + ITEM] = shuffle_in_four(word, 2);

  u32 digits[KEYS_PER_ITEM], places[KEYS_PER_ITEM], totals[DIGITS_PER_ITEM], first;
  for (u32 row = 0; row < KEYS_PER_ITEM; ++row)
    digits[row] = words[first_striped_key() + row * STRIPE] % DIGITS;
  group_rank(digits, places, totals, &first, counters, scratch);
  for (u32 row = 0; row < KEYS_PER_ITEM; ++row)
    results[5 * GROUP_SIZE + first_striped_key() + row * STRIPE] = places[row];

  // Sub-groups that loop unequally often, as the topics' do. PoCL 7.1 gets this wrong.
  u32 mixed = word;
  NO_UNROLL
  for (u32 step = 0; step <= sub_group_index(); ++step)
    mixed += 2 * shuffle_xor(mixed, ~step % SUB_GROUP_ITEMS);
  results[4 * GROUP_SIZE + ITEM] = mixed;
}
