// Joins a value from each item of a group. Only maxima and whole numbers are joined, so any order will do.
#pragma once

#include "artmap/group.cl"

// Keys order categories by score, and then by lower index. 0 stands for none.
INLINE u32 rank_of(float score) {
  const u32 bits = (u32)bits_of(score);
  return bits >> 31 ? ~bits : bits | 0x80000000u;
}

INLINE float score_of_rank(u32 rank) {
  return from_bits((i32)(rank >> 31 ? rank & 0x7FFFFFFFu : ~rank));
}

INLINE u64 key_of(float score, u32 index) {
  return score > -INFINITE ? (u64)rank_of(score) << 32 | ~index : 0;
}

#define key_index(key) (~(u32)(key))
#define key_score(key) score_of_rank((u32)((key) >> 32))

INLINE u64 lanes_best_key(real scores, whole indices) {
  const float best = lanes_largest(scores);
#if SHAPE_CPU
  // Indices are below 2^24, and so exact as floats.
  return key_of(best, (u32)-lanes_largest(scores == best ? -convert_float16(indices) : (real)-INFINITE));
#else
  return key_of(best, indices);
#endif
}

typedef struct {
  u64 best;      // The key of the best category within the limit on volume,
  u64 agreeing;  // and of the best of those that would pass match tracking.
  u32 top;       // The rank of the highest score of all.
} Choice;

// group_choice and group_sum give every item the join of all. The whole group calls them together, with
// FOLD_SCRATCH values of scratch, which may be used again after one more barrier.
#if SHAPE_CPU

#define FOLD_SCRATCH 1
#define group_choice(x, scratch) (x)
#define group_sum(x, scratch) (x)

#elif SHUFFLE_WIDTH

INLINE u64 warp_best(u64 key) {
  const u32 rank = warp_max((u32)(key >> 32));
  return (u64)rank << 32 | warp_max((u32)(key >> 32) == rank ? (u32)key : 0);
}

INLINE Choice warp_choice(Choice x) {
  const Choice all = {warp_best(x.best), warp_best(x.agreeing), warp_max(x.top)};
  return all;
}

// For totals below 2^57.
INLINE i64 warp_total(i64 x) {
  return (i64)(i32)warp_sum((u32)(x >> 26)) * (1 << 26) + warp_sum((u32)x & 0x3FFFFFF);
}

#define FOLD_SCRATCH (GROUP_SIZE / SHUFFLE_WIDTH)
#define DEFINE_FOLD(name, Type, fold_warp)                     \
  INLINE Type name(Type x, LOCAL Type* scratch) {              \
    const u32 lane = item_index(0) % SHUFFLE_WIDTH;            \
    const Type nothing = {0};                                  \
    x = fold_warp(x);                                          \
    if (lane == 0) scratch[item_index(0) / SHUFFLE_WIDTH] = x; \
    group_meet();                                              \
    x = nothing;                                               \
    if (lane < FOLD_SCRATCH) x = scratch[lane];                \
    return fold_warp(x);                                       \
  }
DEFINE_FOLD(group_choice, Choice, warp_choice)
DEFINE_FOLD(group_sum, i64, warp_total)

#else

// In place, since Mesa 25 loses a struct that a loop passes by value.
INLINE void join_choices(Choice* x, LOCAL const Choice* other) {
  x->best = max(x->best, other->best);
  x->agreeing = max(x->agreeing, other->agreeing);
  x->top = max(x->top, other->top);
}

#define join_sums(x, other) (*(x) += *(other))

#define FOLD_PARTS 8
#define FOLD_SCRATCH (FOLD_PARTS + GROUP_SIZE)
#define DEFINE_FOLD(name, Type, join)                                                                      \
  INLINE Type name(Type x, LOCAL Type* scratch) {                                                          \
    const u32 item = item_index(0);                                                                        \
    scratch[FOLD_PARTS + item] = x;                                                                        \
    group_barrier();                                                                                       \
    if (item < FOLD_PARTS) {                                                                               \
      for (u32 i = item + FOLD_PARTS; i < GROUP_SIZE; i += FOLD_PARTS) join(&x, scratch + FOLD_PARTS + i); \
      scratch[item] = x;                                                                                   \
    }                                                                                                      \
    group_meet();                                                                                          \
    x = scratch[0];                                                                                        \
    for (u32 part = 1; part < FOLD_PARTS; ++part) join(&x, scratch + part);                                \
    return x;                                                                                              \
  }
DEFINE_FOLD(group_choice, Choice, join_choices)
DEFINE_FOLD(group_sum, i64, join_sums)

#endif
