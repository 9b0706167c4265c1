// Histograms over the matching posts, straight from the tokens.
// Grid:    1-D, a group per chunk of masks.
// Owner:   see group/histogram.cl. The sums are integers, so their order does not matter.
#include "group/histogram.cl"
#include "terms/walk.cl"

#define BATCH 512  // In runs. The last mask of a batch can add up to 16 more.
#define AHEAD 12   // The prefetch distance, in runs.

// Uncounted tokens go to an extra bin at the end, which avoids a branch.
#define COUNT_TOKEN(token) \
  add_to_histogram(histogram, min((token) & (TOKEN_BIN_MASK | TOKEN_UNCOUNTED), bins - 1))

// Each word has two bins: the number of posts that hold it, and the number of its repeats within posts.
KERNEL_OF_GROUP(GROUP_SIZE)
terms_count_words(u32 count, u32 chunk, PIECE_PARAMETERS, u32 bins, GLOBAL u32* RESTRICT tables) {
  OPEN_HISTOGRAM(histogram, tables, bins);
#if SHAPE_CPU
  // Runs are found a batch at a time, so that each can be fetched while earlier ones are counted.
  Run runs[BATCH + 16];
  for (u32 mask = CHUNK_FIRST, end = CHUNK_END; mask < end;) {
    u32 held = 0;
    for (; held < BATCH && mask < end; ++mask) {
      // For a rare query, nearly all are empty.
      while (matches && mask % 16 == 0 && mask + 16 < end && !any(vload16(mask / 16, matches) != 0))
        mask += 16;
      for (u32 bits = BITS_OF_MASK(mask); bits != 0; ++held) runs[held] = take_posts(&bits, mask, starts);
    }
    for (u32 run = 0; run < held; ++run) {
      const Run ahead = runs[min(run + AHEAD, held - 1)];
      prefetch_line(tokens + ahead.first);
      prefetch_line(tokens + (ahead.first + ahead.end) / 2);
      prefetch_line(tokens + ahead.end);
      GLOBAL const u32 *at = tokens + runs[run].first, *const stop = tokens + runs[run].end;
      for (; at + 16 <= stop; at += 16) {
        prefetch_line(at + 512);
        UNROLL
        for (u32 j = 0; j < 16; ++j) COUNT_TOKEN(at[j]);
      }
      NO_UNROLL
      for (; at < stop; ++at) COUNT_TOKEN(*at);
    }
  }
#else
  FOR_EACH_MASK(mask) {
    for (u32 bits = BITS_OF_MASK(mask); bits != 0;) {
      const Run run = take_posts(&bits, mask, starts);
      u32 at = run.first + LANE;
      for (; at + 3 * MASK_LANES < run.end; at += 4 * MASK_LANES) {
        const u32 four[4] = {tokens[at], tokens[at + MASK_LANES], tokens[at + 2 * MASK_LANES],
                             tokens[at + 3 * MASK_LANES]};
        UNROLL
        for (u32 j = 0; j < 4; ++j) COUNT_TOKEN(four[j]);
      }
      for (; at < run.end; at += MASK_LANES) COUNT_TOKEN(tokens[at]);
    }
  }
#endif
  close_histogram(histogram);
}

// Bin (a * chosen + b) gets how often word a stands right before word b. `places` gives each word's place
// among the chosen ones, or at least `chosen` for any other word.
KERNEL_OF_GROUP(GROUP_SIZE)
terms_count_pairs(u32 count, u32 chunk, PIECE_PARAMETERS, GLOBAL const u16* RESTRICT places, u32 chosen,
                  GLOBAL u32* RESTRICT tables) {
  OPEN_HISTOGRAM(histogram, tables, chosen * chosen);
  FOR_EACH_MASK(mask) {
    for (u32 bits = BITS_OF_MASK(mask); bits != 0;) {
      const Run run = take_post(&bits, mask, starts);
      for (u32 at = run.first + 1 + LANE; at < run.end; at += MASK_LANES) {
        const u32 a = places[TOKEN_WORD(tokens[at - 1])], b = places[TOKEN_WORD(tokens[at])];
        const u32 skipped = (tokens[at - 1] | tokens[at]) & (TOKEN_UNCOUNTED | TOKEN_NAME);
        if ((max(a, b) | skipped) < chosen) add_to_histogram(histogram, a * chosen + b);
      }
    }
  }
  close_histogram(histogram);
}
