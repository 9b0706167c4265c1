// cl_intel_subgroups, which OpenCL C 1.2 may use.
#pragma once

#define HAS_BALLOT 0
#define shuffle_xor(x, mask) intel_sub_group_shuffle_xor((u32)(x), (u32)(mask))
#define shuffle_up(x, distance) intel_sub_group_shuffle_up((u32)(x), (u32)(x), (u32)(distance))
#define sub_group_max(x) sub_group_reduce_max((u32)(x))
#define sub_group_sum(x) sub_group_reduce_add((u32)(x))
#define sub_group_sync() sub_group_barrier(CLK_LOCAL_MEM_FENCE)
