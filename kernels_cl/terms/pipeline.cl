// The steps of the sort method that lie between the primitives. A pair is (word << 32 | post), and a total is
// (repeats << 32 | posts), which in memory is a word's two bins.
// Grid:    1-D, a group per chunk.
// Owner:   each output has one item.
#include "primitives/search.cl"
#include "terms/walk.cl"

#define HIGH(pair) ((u32)((pair) >> 32))

// Writes the number of matching tokens of each mask, and 0 past the last.
KERNEL_OF_GROUP(GROUP_SIZE)
terms_measure(u32 count, u32 chunk, PIECE_PARAMETERS, GLOBAL u32* RESTRICT sizes) {
  FOR_EACH_IN_CHUNK(mask) {
    u32 size = 0;
    for (u32 bits = 32 * mask < posts ? BITS_OF_MASK(mask) : 0; bits != 0;) {
      const Run run = take_posts(&bits, mask, starts);
      size += run.end - run.first;
    }
    sizes[mask] = size;
  }
}

// Writes a pair for each matching token, and flags the counted ones whose word is in the sorted `list`, or
// with `wanted` 0, is not.
KERNEL_OF_GROUP(GROUP_SIZE)
terms_gather(u32 count, u32 chunk, PIECE_PARAMETERS, GLOBAL const u32* RESTRICT offsets,
             GLOBAL const u32* RESTRICT list, u32 listed, u32 wanted, GLOBAL u64* RESTRICT pairs,
             GLOBAL u8* RESTRICT keep) {
  FOR_EACH_MASK(mask) {
    u32 out = offsets[mask];
    for (u32 bits = BITS_OF_MASK(mask); bits != 0;) {
      const Run run = take_post(&bits, mask, starts);
      for (u32 at = LANE; at < run.end - run.first; at += MASK_LANES) {
        const u32 token = tokens[run.first + at], word = TOKEN_WORD(token);
        const u32 place = count_below(list, listed, word, 1);
        pairs[out + at] = (u64)word << 32 | run.post;
        keep[out + at] = ((place != 0 && list[place - 1] == word) == wanted) & !(token & TOKEN_UNCOUNTED);
      }
      out += run.end - run.first;
    }
  }
}

// Flags where each word's run of sorted pairs starts and ends, and writes what each pair adds to its word's total.
KERNEL_OF_GROUP(GROUP_SIZE)
terms_flag_runs(u32 count, u32 chunk, GLOBAL const u64* RESTRICT pairs, GLOBAL u8* RESTRICT run_starts,
                GLOBAL u8* RESTRICT run_ends, GLOBAL u64* RESTRICT totals) {
  FOR_EACH_IN_CHUNK(at) {
    const u64 pair = pairs[at], before = at == 0 ? ~pair : pairs[at - 1],
              after = at + 1 == count ? ~pair : pairs[at + 1];
    run_starts[at] = HIGH(before) != HIGH(pair);
    run_ends[at] = HIGH(after) != HIGH(pair);
    totals[at] = before == pair ? (u64)1 << 32 : 1;
  }
}

// Adds a piece's runs, each given by its last pair, to a table of all words.
KERNEL_OF_GROUP(GROUP_SIZE)
terms_add_runs(u32 count, u32 chunk, GLOBAL const u64* RESTRICT runs, GLOBAL const u64* RESTRICT totals,
               GLOBAL u64* RESTRICT table) {
  FOR_EACH_IN_CHUNK(run) table[HIGH(runs[run])] += totals[run];
}

// Writes the first `most` posts of each of `count` words; ~0 ends a shorter list. `runs` is where each word's
// run would be, and `offsets` the exclusive scan of the runs' totals.
KERNEL_OF_GROUP(GROUP_SIZE)
terms_look_up(u32 count, u32 chunk, GLOBAL const u64* words, GLOBAL const u32* runs, u32 run_count,
              GLOBAL const u64* offsets, GLOBAL const u64* pairs, u32 pair_count, u32 most,
              GLOBAL u32* found) {
  FOR_EACH_IN_CHUNK(index) {
    const u32 word = HIGH(words[index]), run = runs[index];
    u32 held = 0;
    u32 at = run < run_count ? HIGH(offsets[run]) + (u32)offsets[run] : pair_count;
    for (; at < pair_count && HIGH(pairs[at]) == word && held < most; ++at) {
      if (held == 0 || pairs[at] != pairs[at - 1]) found[index * most + held++] = (u32)pairs[at];
    }
    if (held < most) found[index * most + held] = ~0U;
  }
}
