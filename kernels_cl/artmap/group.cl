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
// So that an OUTLINED function may use it.
#undef item_index
#define item_index(axis) 0u
#define real_exp exact_exp16
#define real_log exact_log16
#define whole_bits as_int16
#define to_whole convert_int16
#define to_wide convert_long16
#define to_real convert_float16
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

#define FOR_LANES_WHERE(lane, holds) \
  for (u32 left = lanes_where(holds), lane; left && (lane = 31 - leading_zeros(left), 1); left ^= 1u << lane)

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
#define whole_bits bits_of
#define to_whole(x) ((i32)(x))
#define to_wide(x) ((i64)(x))
#define to_real(x) ((float)(x))
#define lane_numbers() 0
#define unpack(x, each) ((each)[0] = (x))
#define pack(each) ((each)[0])
#define lanes_where(holds) ((u32)(holds))
#define FOR_LANES_WHERE(lane, holds) for (u32 lane = (holds) ? 0 : 1; lane == 0; ++lane)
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

INLINE u32 least(u32 a, u32 b) {
  return a < b ? a : b;
}

INLINE real larger(real a, real b) {
  return a > b ? a : b;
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

// Barriers would only slow a CPU's compiler down.
#if SHAPE_CPU
#define group_meet()
#else
#define group_meet() group_barrier_global()
#endif

// For a loop whose loads a GPU should ask for together. A CPU looks ahead by itself, and compiles less.
#if SHAPE_CPU
#define UNROLL_LOADS NO_UNROLL
#else
#define UNROLL_LOADS _Pragma("unroll 8")
#endif

// NVIDIA's compiler saves registers by moving each load down to its use. A group that runs alone then waits
// for them one by one. No load moves past this.
#if SHUFFLE_WIDTH
#define issue_loads() \
  INLINE_PTX("{ .reg .b32 items; activemask.b32 items; bar.warp.sync items; }" ::: "memory")
#else
#define issue_loads()
#endif

// For what the group's items share, in global or in local memory. It returns the old value.
#if SHAPE_CPU
#define shared_add(sum, value) ((*(sum) += (value)) - (value))
#else
#define shared_add(sum, value) atomic_add_u32(sum, value)
#endif
