// Besides whole passes, a CPU can partition the keys into buckets by their top digit, and sort each in its cache.
#pragma once

#define DIGITS (1 << DIGIT_BITS)

// Within a bucket a key travels with its value, so that a digit is one stream of writes and not two.
typedef struct {
  element key;
#if VALUE_BYTES
  payload value;
#endif
} __attribute__((aligned(RECORD_BYTES))) Record;

#define FOR_EACH_DIGIT(digit) for (u32 digit = 0; digit <= mask; ++digit)

COUNT_KERNEL {
  u32 seen[DIGITS];
  FOR_EACH_DIGIT(digit) seen[digit] = 0;
  FOR_EACH_IN_CHUNK(at)++ seen[DIGIT(keys[at])];
  FOR_EACH_DIGIT(digit) counts[digit * group_count(0) + group_index(0)] = seen[digit];
}

// There are too many streams for the hardware prefetcher, so each write prefetches its stream's next line.
#define PREFETCH_AFTER(pointer) prefetch_line((GLOBAL const u8*)(pointer) + 64)

SCATTER_KERNEL {
  u32 next[DIGITS];
  FOR_EACH_DIGIT(digit) next[digit] = starts[digit * group_count(0) + group_index(0)];
  FOR_EACH_IN_CHUNK(at) {
    const u32 place = next[DIGIT(keys[at])]++;
    sorted_keys[place] = keys[at];
    PREFETCH_AFTER(sorted_keys + place);
#if VALUE_BYTES
    sorted_values[place] = values[at];
    PREFETCH_AFTER(sorted_values + place);
#endif
  }
}

// radix_scatter, into records.
KERNEL_OF_GROUP(1)
radix_partition(u32 count, u32 chunk, u32 shift, u32 mask, GLOBAL const u32* RESTRICT starts,
                GLOBAL const element* RESTRICT keys, GLOBAL const payload* RESTRICT values,
                GLOBAL Record* RESTRICT records) {
  u32 next[DIGITS];
  FOR_EACH_DIGIT(digit) next[digit] = starts[digit * group_count(0) + group_index(0)];
  FOR_EACH_IN_CHUNK(at) {
    GLOBAL Record* record = records + next[DIGIT(keys[at])]++;
    record->key = keys[at];
#if VALUE_BYTES
    record->value = values[at];
#endif
    PREFETCH_AFTER(record);
  }
}

// Returns false, and moves nothing, if all have one digit.
INLINE bool sort_by_digit(GLOBAL const Record* from, GLOBAL Record* to, u32 size, u32 shift, u32 mask) {
  u32 next[DIGITS];
  FOR_EACH_DIGIT(digit) next[digit] = 0;
  for (u32 at = 0; at < size; ++at) ++next[DIGIT(from[at].key)];
  if (next[DIGIT(from->key)] == size) return false;
  u32 place = 0;
  FOR_EACH_DIGIT(digit) {
    const u32 seen = next[digit];
    next[digit] = place;
    place += seen;
  }
  for (u32 at = 0; at < size; ++at) to[next[DIGIT(from[at].key)]++] = from[at];
  return true;
}

// Sorts each bucket by the bits from `low` to below `high`, and writes it out.
// Owner: groups claim whole buckets through an atomic counter that follows `bounds`. Each has `capacity` spare records.
KERNEL_OF_GROUP(1)
radix_finish(u32 buckets, GLOBAL u32* bounds, u32 low, u32 high, GLOBAL Record* records,
             GLOBAL Record* spares, u32 capacity, GLOBAL element* RESTRICT sorted_keys,
             GLOBAL payload* RESTRICT sorted_values) {
  for (u32 bucket; (bucket = atomic_add_u32(bounds + buckets + 1, 1U)) < buckets;) {
    const u32 first = bounds[bucket], size = bounds[bucket + 1] - first;
    GLOBAL Record* from = records + first;
    GLOBAL Record* to = spares + (u64)group_index(0) * capacity;
    // A table much larger than the bucket would cost more than the pass that it saves.
    const u32 widest = clamp(32 - leading_zeros(size), 4U, (u32)DIGIT_BITS);
    for (u32 shift = low; shift < high && size > 1;) {
      const u32 passes = (high - shift + widest - 1) / widest, width = (high - shift) / passes;
      if (sort_by_digit(from, to, size, shift, (1U << width) - 1)) {
        GLOBAL Record* const sorted = to;
        to = from;
        from = sorted;
      }
      shift += width;
    }
    for (u64 at = 0; at < size; ++at) {
      sorted_keys[first + at] = from[at].key;
#if VALUE_BYTES
      sorted_values[first + at] = from[at].value;
#endif
    }
  }
}
