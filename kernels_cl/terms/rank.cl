// Scores candidates, which are all words, or with SPARSE, the words in the high halves of `runs`.
// The build also defines RELATIVE, for significance and rising terms.
// Grid:    1-D, a group per chunk.
// Owner:   each candidate has one item.
// Repeats: a float score only preselects; the host ranks exactly.
#include "common/math.cl"
#include "primitives/chunk.cl"

// `bins` has two for each candidate, and `word_posts` is 0 for a stop word. With `rising` 1, `baselines` is the
// previous period's bins, and otherwise `word_posts` again.
#define CANDIDATE_PARAMETERS                                                                                 \
  GLOBAL const u32 *bins, GLOBAL const u64 *runs, GLOBAL const u32 *word_posts, GLOBAL const u32 *baselines, \
      u32 rising, u32 by_count, u32 least_documents, u32 matches, u64 baseline_posts
#define CANDIDATES \
  bins, runs, word_posts, baselines, rising, by_count, least_documents, matches, baseline_posts
#define WORD_OF(candidate) (SPARSE ? runs[candidate] >> 32 : (candidate))

// 0 rules a candidate out. A relative score is the bits of a float in proportion to (f - b) f / b.
INLINE u32 score_of(u64 candidate, CANDIDATE_PARAMETERS) {
  const u64 word = WORD_OF(candidate);
  const u32 documents = bins[2 * candidate], repeats = bins[2 * candidate + 1];
  const u32 admitted = (word_posts[word] != 0) & (documents >= least_documents);
  if (!RELATIVE) return admitted * (documents + by_count * repeats);
  if (!admitted) return 0;
  const u32 baseline = baselines[word << rising] + rising;
  const u64 here = documents * baseline_posts, there = (u64)baseline * matches;
  if (here <= there) return 0;
  return (u32)bits_of(exact_divide((float)documents * (float)(here - there), (float)baseline));
}

KERNEL_OF_GROUP(GROUP_SIZE)
terms_score(u32 count, u32 chunk, CANDIDATE_PARAMETERS, GLOBAL u32* RESTRICT scores) {
  FOR_EACH_IN_CHUNK(candidate) scores[candidate] = score_of(candidate, CANDIDATES);
}

// Keys for an ascending sort.
KERNEL_OF_GROUP(GROUP_SIZE)
terms_sort_keys(u32 count, u32 chunk, CANDIDATE_PARAMETERS, GLOBAL u64* RESTRICT keys) {
  FOR_EACH_IN_CHUNK(candidate) keys[candidate] = ~score_of(candidate, CANDIDATES);
}

// Writes five numbers for each of the candidates `ranked[(first + i) * step]`, so that one read fetches all.
KERNEL_OF_GROUP(GROUP_SIZE)
terms_pick(u32 count, u32 chunk, CANDIDATE_PARAMETERS, GLOBAL const u32* ranked, u32 first, u32 step,
           GLOBAL u32* picks) {
  FOR_EACH_IN_CHUNK(index) {
    const u32 candidate = ranked[(first + index) * step], word = (u32)WORD_OF(candidate);
    GLOBAL u32* pick = picks + 5 * index;
    pick[0] = word;
    pick[1] = bins[2 * candidate];
    pick[2] = bins[2 * candidate + 1];
    pick[3] = baselines[word << rising];
    pick[4] = score_of(candidate, CANDIDATES);
  }
}
