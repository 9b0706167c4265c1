// The group's two reductions: group_choice, of maxima, and group_sum, of integers.
#pragma once

#include "artmap/group.cl"
#include "group/reduce.cl"

typedef struct {
  u64 best;      // The key of the best category within the limit on volume,
  u64 agreeing;  // and of the best of those that would pass match tracking.
  u32 top;       // The ordered bits of the highest score of all.
} Choice;

INLINE u64 sub_group_best(u64 key) {
  const u32 ordered = sub_group_max((u32)(key >> 32));
  return (u64)ordered << 32 | sub_group_max((u32)(key >> 32) == ordered ? (u32)key : 0);
}

INLINE Choice sub_group_choice(Choice x) {
  const Choice all = {sub_group_best(x.best), sub_group_best(x.agreeing), sub_group_max(x.top)};
  return all;
}

INLINE void join_choices(Choice* x, LOCAL const Choice* other) {
  x->best = max(x->best, other->best);
  x->agreeing = max(x->agreeing, other->agreeing);
  x->top = max(x->top, other->top);
}

// For totals below 2^57.
INLINE i64 sub_group_total(i64 x) {
  return (i64)(i32)sub_group_sum((u32)(x >> 26)) * (1 << 26) + sub_group_sum((u32)x & 0x3FFFFFF);
}

#define join_sums(x, other) (*(x) += *(other))

DEFINE_GROUP_REDUCE(group_choice, Choice, sub_group_choice, join_choices)
DEFINE_GROUP_REDUCE(group_sum, i64, sub_group_total, join_sums)
