// cl_khr_subgroups, with its shuffles and ballots. Most drivers choose each kernel's size of sub-group themselves, so
// these also work where it is a multiple of SUB_GROUP_ITEMS.
#pragma once

#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

#define HAS_BALLOT 1
#define shuffle_xor(x, mask) sub_group_shuffle_xor((u32)(x), (u32)(mask))
#define sub_group_sync() sub_group_barrier(CLK_LOCAL_MEM_FENCE)

INLINE ItemMask sub_group_agreement(u32 x, u32 bit) {
  const ulong2 ballot = as_ulong2(sub_group_ballot((x & bit) != 0));
  const u32 first = get_sub_group_local_id() / SUB_GROUP_ITEMS * SUB_GROUP_ITEMS;
  const u64 set = (first < 64 ? ballot.x : ballot.y) >> first % 64;
  return (ItemMask)((x & bit ? set : ~set) & ~0UL >> (64 - SUB_GROUP_ITEMS));
}
