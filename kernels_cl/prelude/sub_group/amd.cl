// AMD's wavefronts. ROCm's OpenCL library has no shuffle or ballot, so these are its compiler's builtins, and the
// reductions of its device library.
#pragma once

#define HAS_BALLOT 1

INLINE u32 shuffle_xor(u32 x, u32 mask) {
  return __builtin_amdgcn_ds_bpermute(4 * (index_in_sub_group() ^ mask), x);
}

INLINE void sub_group_sync(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

INLINE ItemMask sub_group_agreement(u32 x, u32 bit) {
  const ItemMask set = (ItemMask)__builtin_amdgcn_uicmp(x & bit, 0, 33);  // 33 is LLVM's "not equal".
  return x & bit ? set : ~set;
}

u32 __ockl_wfred_max_u32(u32 x);
u32 __ockl_wfred_add_u32(u32 x);
#define sub_group_max __ockl_wfred_max_u32
#define sub_group_sum __ockl_wfred_add_u32
