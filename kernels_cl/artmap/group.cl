// How a group shares its work. In the cpu shape it is one item, and `real` and `whole` have 16 lanes.
// In the gpu shape they are scalars, and the GROUP_SIZE items also form teams, with an item for each row of a
// window. Code on these types is written once.
#pragma once

#include "artmap/layout.cl"
#include "common/lanes.cl"

#define INFINITE from_bits(0x7F800000)

// Tells the compiler that four floats may move as one.
typedef struct __attribute__((aligned(16))) {
  float at[4];
} Four;

#if SHAPE_CPU

typedef float16 real;
typedef int16 whole;
typedef long16 wide;
#define LANES 16
#define TEAM_SIZE 1
#define real_exp exact_exp16
#define real_log exact_log16
#define to_whole convert_int16
#define to_wide convert_long16
#define lane_numbers() LANE_INDEX
#define unpack(x, each) vstore16(x, 0, each)
#define pack(each) vload16(0, each)

// Bit i is set if the comparison holds in lane i.
INLINE u32 lanes_where(whole holds) {
  const int16 bits = holds & ((int16)1 << LANE_INDEX);
  const int8 eight = bits.lo | bits.hi;
  const int4 four = eight.lo | eight.hi;
  const int2 two = four.lo | four.hi;
  return two.x | two.y;
}

INLINE i64 lanes_total(wide x) {
  const long8 eight = x.lo + x.hi;
  const long4 four = eight.lo + eight.hi;
  return (four.x + four.y) + (four.z + four.w);
}

#else

typedef float real;
typedef i32 whole;
typedef i64 wide;
#define LANES 1
#define TEAM_SIZE WINDOW
#define real_exp exact_exp
#define real_log exact_log
#define to_whole(x) ((i32)(x))
#define to_wide(x) ((i64)(x))
#define lane_numbers() 0
#define unpack(x, each) ((each)[0] = (x))
#define pack(each) ((each)[0])
#define lanes_where(holds) ((u32)(holds))
#define lanes_total(x) (x)

#endif

#define TEAMS (GROUP_SIZE / TEAM_SIZE)
#define team_index() (item_index(0) / TEAM_SIZE)
#define index_in_team() (item_index(0) % TEAM_SIZE)
// How many `real` an item needs for its rows of a window.
#define ROW_VECTORS (WINDOW / TEAM_SIZE / LANES)

// These start at a multiple of LANES.
#define real_at(pointer) (*(GLOBAL real*)(pointer))
#define whole_at(pointer) (*(GLOBAL whole*)(pointer))

// The item's own part of an array. It is the same part in every such loop.
#define FOR_OWN(index, count) \
  for (u32 index = item_index(0) * LANES; index < (count); index += GROUP_SIZE * LANES)

#define FOR_LANES_WHERE(lane, holds) \
  for (u32 left = lanes_where(holds), lane; left && (lane = 31 - leading_zeros(left), 1); left ^= 1u << lane)

INLINE u32 least(u32 a, u32 b) {
  return a < b ? a : b;
}

INLINE real larger(real a, real b) {
  return a > b ? a : b;
}

// Keys order categories by score, and then by lower index. 0 stands for none.
INLINE u64 key_of(float score, u32 index) {
  const u32 bits = (u32)bits_of(score);
  return score > -INFINITE ? (u64)(bits >> 31 ? ~bits : bits | 0x80000000u) << 32 | ~index : 0;
}

INLINE u32 key_index(u64 key) {
  return ~(u32)key;
}

INLINE float key_score(u64 key) {
  const u32 bits = (u32)(key >> 32);
  return from_bits((i32)(bits >> 31 ? bits & 0x7FFFFFFFu : ~bits));
}

INLINE float lanes_largest(real x) {
#if SHAPE_CPU
  const float8 eight = x.lo > x.hi ? x.lo : x.hi;
  const float4 four = eight.lo > eight.hi ? eight.lo : eight.hi;
  const float2 two = four.lo > four.hi ? four.lo : four.hi;
  return two.x > two.y ? two.x : two.y;
#else
  return x;
#endif
}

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
  u64 best;      // Of the categories within the limit on volume.
  u64 agreeing;  // Of those of them that would pass match tracking.
  float top;     // The highest score of all.
} Choice;

INLINE Choice join_choices(Choice a, Choice b) {
  const Choice both = {a.best > b.best ? a.best : b.best, a.agreeing > b.agreeing ? a.agreeing : b.agreeing,
                       a.top > b.top ? a.top : b.top};
  return both;
}

INLINE i64 join_sums(i64 a, i64 b) {
  return a + b;
}

// group_choice and group_sum give every item the join of all. The whole group calls them together, with
// FOLD_SCRATCH values of scratch, which may be used again after one more barrier.
#if SHAPE_CPU

#define FOLD_SCRATCH 1
#define group_choice(x, scratch) (x)
#define group_sum(x, scratch) (x)

#else

#if SHUFFLE_WIDTH
#define FOLD_PARTS (GROUP_SIZE / SHUFFLE_WIDTH)
#define FOLD_SCRATCH FOLD_PARTS

INLINE u64 shuffle_key(u64 x, u32 mask) {
  const u32 low = (u32)bits_of(shuffle_xor(from_bits((i32)x), mask));
  return (u64)(u32)bits_of(shuffle_xor(from_bits((i32)(x >> 32)), mask)) << 32 | low;
}

INLINE Choice shuffle_choice(Choice x, u32 mask) {
  const Choice other = {shuffle_key(x.best, mask), shuffle_key(x.agreeing, mask), shuffle_xor(x.top, mask)};
  return other;
}

#define FOLD_INTO_PARTS(join, shuffle)                                               \
  UNROLL                                                                             \
  for (u32 mask = 1; mask < SHUFFLE_WIDTH; mask *= 2) x = join(x, shuffle(x, mask)); \
  if (item_index(0) % SHUFFLE_WIDTH == 0) scratch[item_index(0) / SHUFFLE_WIDTH] = x;
#else
#define FOLD_PARTS 4
#define FOLD_SCRATCH (FOLD_PARTS + GROUP_SIZE)

#define FOLD_INTO_PARTS(join, shuffle)                                        \
  scratch[FOLD_PARTS + item_index(0)] = x;                                    \
  group_barrier();                                                            \
  if (item_index(0) < FOLD_PARTS) {                                           \
    for (u32 i = item_index(0) + FOLD_PARTS; i < GROUP_SIZE; i += FOLD_PARTS) \
      x = join(x, scratch[FOLD_PARTS + i]);                                   \
    scratch[item_index(0)] = x;                                               \
  }
#endif

#define DEFINE_FOLD(name, Type, join, shuffle)                                \
  INLINE Type name(Type x, LOCAL Type* scratch) {                             \
    FOLD_INTO_PARTS(join, shuffle)                                            \
    group_barrier_global();                                                   \
    x = scratch[0];                                                           \
    UNROLL                                                                    \
    for (u32 part = 1; part < FOLD_PARTS; ++part) x = join(x, scratch[part]); \
    return x;                                                                 \
  }
DEFINE_FOLD(group_choice, Choice, join_choices, shuffle_choice)
DEFINE_FOLD(group_sum, i64, join_sums, shuffle_key)

#endif

// Barriers would only slow a CPU's compiler down.
#if SHAPE_CPU
#define group_meet()
#else
#define group_meet() group_barrier_global()
#endif
