// Walks the matching posts of a piece. `matches` has a bit for each post, or is null if all match.
// A kernel's `count` is the number of 32-bit masks in `matches`. MASK_LANES items share the tokens of a mask's posts.
#pragma once
#include "primitives/chunk.cl"
#include "terms/token.cl"

#define PIECE_PARAMETERS                                                                                    \
  GLOBAL const u32 *RESTRICT tokens, GLOBAL const u32 *RESTRICT starts, GLOBAL const u32 *RESTRICT matches, \
      u32 posts

#define MASK_LANES (SHAPE_CPU || LONG_POSTS ? GROUP_SIZE : 16)
#define LANE (ITEM % MASK_LANES)
#define FOR_EACH_MASK(mask)                                                       \
  for (u32 mask = CHUNK_FIRST + ITEM / MASK_LANES, end_ = CHUNK_END; mask < end_; \
       mask += GROUP_SIZE / MASK_LANES)
#define BITS_OF_MASK(mask) (matches ? matches[mask] : ~0U >> (32 - min(posts - 32 * (mask), 32U)))

typedef struct {
  u32 post;
  u32 first;  // The range of its tokens.
  u32 end;
} Run;

INLINE u32 lowest_bit(u32 bits) {
  return count_ones(~bits & (bits - 1));
}

// Removes the first post from `bits`, which must not be 0.
INLINE Run take_post(u32* bits, u32 mask, GLOBAL const u32* starts) {
  const u32 post = 32 * mask + lowest_bit(*bits);
  *bits &= *bits - 1;
  const Run run = {post, starts[post], starts[post + 1]};
  return run;
}

// The same, with the matching posts that directly follow it.
INLINE Run take_posts(u32* bits, u32 mask, GLOBAL const u32* starts) {
  const u32 post = 32 * mask + lowest_bit(*bits), carried = (*bits | (*bits - 1)) + 1;
  *bits &= carried;
  const Run run = {post, starts[post], starts[32 * mask + lowest_bit(carried)]};
  return run;
}
