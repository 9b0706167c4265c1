// Scores candidates, which are all words, or with `runs`, the words in the high halves of those.
// Grid:    1-D, a group per stretch.
// Owner:   each candidate has one item.
// Repeats: a float score only preselects; the host ranks exactly.
#include "primitives/stretch.cl"

// `bins` has two for each candidate. `word_posts` is 0 for a stop word. `previous` has two bins for each word.
#define CANDIDATE_PARAMETERS                                                                               \
  GLOBAL const u32 *RESTRICT bins, GLOBAL const u64 *RESTRICT runs, GLOBAL const u32 *RESTRICT word_posts, \
      GLOBAL const u32 *RESTRICT previous, u32 by_count, u32 least_documents, u32 matches,                 \
      u64 baseline_posts
#define WORD_OF(candidate) (runs ? (u32)(runs[candidate] >> 32) : (candidate))
#define BASELINE_OF(word) (previous ? previous[2 * (word)] + 1 : word_posts[word])
#define SCORE_OF(candidate)                                                                            \
  score_of(bins, candidate, word_posts[WORD_OF(candidate)], BASELINE_OF(WORD_OF(candidate)), by_count, \
           least_documents, matches, baseline_posts)

// 0 rules a candidate out. With `baseline_posts`, the bits of a float in proportion to (f - b) f / b.
INLINE u32 score_of(GLOBAL const u32* bins, u64 candidate, u32 usable, u32 baseline, u32 by_count,
                    u32 least_documents, u32 matches, u64 baseline_posts) {
  const u32 documents = bins[2 * candidate], repeats = bins[2 * candidate + 1];
  const u32 admitted = (usable != 0) & (documents >= least_documents);
  if (baseline_posts == 0) return admitted * (documents + by_count * repeats);
  const u64 here = documents * baseline_posts, there = (u64)baseline * matches;
  return admitted && here > there ? (u32)bits_of((float)documents * (float)(here - there) / (float)baseline)
                                  : 0;
}

KERNEL_OF_GROUP(GROUP_SIZE)
terms_score(u32 count, u32 stretch, CANDIDATE_PARAMETERS, GLOBAL u32* RESTRICT scores) {
  FOR_EACH_IN_STRETCH(candidate) scores[candidate] = SCORE_OF(candidate);
}

// Keys for an ascending sort.
KERNEL_OF_GROUP(GROUP_SIZE)
terms_sort_keys(u32 count, u32 stretch, CANDIDATE_PARAMETERS, GLOBAL u64* RESTRICT keys) {
  FOR_EACH_IN_STRETCH(candidate) keys[candidate] = ~SCORE_OF(candidate);
}

// Writes five numbers for each of the candidates `ranked[(first + i) * step]`, so that one read fetches all.
KERNEL_OF_GROUP(GROUP_SIZE)
terms_pick(u32 count, u32 stretch, CANDIDATE_PARAMETERS, GLOBAL const u32* ranked, u32 first, u32 step,
           GLOBAL u32* picks) {
  FOR_EACH_IN_STRETCH(index) {
    const u32 candidate = ranked[(first + index) * step], word = WORD_OF(candidate);
    GLOBAL u32* pick = picks + 5 * index;
    pick[0] = word;
    pick[1] = bins[2 * candidate];
    pick[2] = bins[2 * candidate + 1];
    pick[3] = previous ? previous[2 * word] : word_posts[word];
    pick[4] = SCORE_OF(candidate);
  }
}
