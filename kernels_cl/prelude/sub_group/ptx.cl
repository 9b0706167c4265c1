// NVIDIA's warps, in PTX, which its OpenCL takes too.
#pragma once

#define HAS_BALLOT 1
#define sub_group_sync() INLINE_PTX("bar.warp.sync -1;" ::: "memory")

#define DEFINE_SHUFFLE(name, mode, bounds)                                                        \
  INLINE u32 name(u32 x, u32 by) {                                                                \
    u32 y;                                                                                        \
    INLINE_PTX("shfl.sync." mode ".b32 %0, %1, %2, " bounds ", -1;" : "=r"(y) : "r"(x), "r"(by)); \
    return y;                                                                                     \
  }
DEFINE_SHUFFLE(shuffle_xor, "bfly", "31")
DEFINE_SHUFFLE(warp_up, "up", "0")
DEFINE_SHUFFLE(warp_in_four, "idx", "0x1c1f")
#define shuffle_up warp_up
#define shuffle_in_four warp_in_four

// Written in C, it compiles to twice the work.
INLINE ItemMask sub_group_agreement(u32 x, u32 bit) {
  ItemMask items;
  INLINE_PTX(
      "{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
      "  vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
      : "=r"(items)
      : "r"(x), "r"(bit));
  return items;
}

#if PTX_ARCHITECTURE >= 80
INLINE u32 warp_max(u32 x) {
  INLINE_PTX("redux.sync.max.u32 %0, %0, -1;" : "+r"(x));
  return x;
}

INLINE u32 warp_sum(u32 x) {
  INLINE_PTX("redux.sync.add.u32 %0, %0, -1;" : "+r"(x));
  return x;
}

#define sub_group_max warp_max
#define sub_group_sum warp_sum
#endif
