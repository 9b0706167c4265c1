#pragma once

#include "artmap/group.cl"

typedef struct {
  u64 best;      // The key of the best category within the limit on volume,
  u64 agreeing;  // and of the best of those that would pass match tracking.
  u32 top;       // The ordered bits of the highest score of all.
} Choice;

// group_choice and group_sum are all-reductions, of maxima and of integers, so their order does not matter. The whole
// group must call them. They take REDUCE_SCRATCH values of scratch, which may be reused after one more barrier.
#if SHAPE_CPU

#define REDUCE_SCRATCH 1
#define group_choice(x, scratch) (x)
#define group_sum(x, scratch) (x)

#elif SHUFFLE_WIDTH

INLINE u64 warp_best(u64 key) {
  const u32 ordered = warp_max((u32)(key >> 32));
  return (u64)ordered << 32 | warp_max((u32)(key >> 32) == ordered ? (u32)key : 0);
}

INLINE Choice warp_choice(Choice x) {
  const Choice all = {warp_best(x.best), warp_best(x.agreeing), warp_max(x.top)};
  return all;
}

// For totals below 2^57.
INLINE i64 warp_total(i64 x) {
  return (i64)(i32)warp_sum((u32)(x >> 26)) * (1 << 26) + warp_sum((u32)x & 0x3FFFFFF);
}

#define REDUCE_SCRATCH (GROUP_SIZE / SHUFFLE_WIDTH)
#define DEFINE_REDUCE(name, Type, reduce_warp)                 \
  INLINE Type name(Type x, LOCAL Type* scratch) {              \
    const u32 lane = item_index(0) % SHUFFLE_WIDTH;            \
    const Type nothing = {0};                                  \
    x = reduce_warp(x);                                        \
    if (lane == 0) scratch[item_index(0) / SHUFFLE_WIDTH] = x; \
    group_sync();                                              \
    x = nothing;                                               \
    if (lane < REDUCE_SCRATCH) x = scratch[lane];              \
    return reduce_warp(x);                                     \
  }
DEFINE_REDUCE(group_choice, Choice, warp_choice)
DEFINE_REDUCE(group_sum, i64, warp_total)

#else

// In place, since Mesa 25 loses a struct that a loop passes by value.
INLINE void join_choices(Choice* x, LOCAL const Choice* other) {
  x->best = max(x->best, other->best);
  x->agreeing = max(x->agreeing, other->agreeing);
  x->top = max(x->top, other->top);
}

#define join_sums(x, other) (*(x) += *(other))

#define PARTS 8
#define REDUCE_SCRATCH (PARTS + GROUP_SIZE)
#define DEFINE_REDUCE(name, Type, join)                                                     \
  INLINE Type name(Type x, LOCAL Type* scratch) {                                           \
    const u32 item = item_index(0);                                                         \
    scratch[PARTS + item] = x;                                                              \
    group_barrier();                                                                        \
    if (item < PARTS) {                                                                     \
      for (u32 i = item + PARTS; i < GROUP_SIZE; i += PARTS) join(&x, scratch + PARTS + i); \
      scratch[item] = x;                                                                    \
    }                                                                                       \
    group_sync();                                                                           \
    x = scratch[0];                                                                         \
    for (u32 part = 1; part < PARTS; ++part) join(&x, scratch + part);                      \
    return x;                                                                               \
  }
DEFINE_REDUCE(group_choice, Choice, join_choices)
DEFINE_REDUCE(group_sum, i64, join_sums)

#endif
