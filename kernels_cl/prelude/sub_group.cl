// Operations within a sub-group: SUB_GROUP_ITEMS neighbours in a 1-D group of GROUP_SIZE, which exchange words
// without a barrier. All items of the sub-group must call each together. Every form defines:
//   shuffle_xor(x, mask)       the word of the item whose index differs from this one's by `mask`
//   shuffle_up(x, distance)    that of the item so far below; undefined for the first `distance` items
//   shuffle_in_four(x, from)   that of item `from` in this item's aligned run of four
//   sub_group_max(x), sub_group_sum(x)   of unsigned words, for every item
//   sub_group_sync()           orders its accesses to local memory; the whole group must call it
//   sub_group_agreement(x, bit)   with HAS_BALLOT: the items whose `x` equals this one's in `bit`, as an ItemMask
#pragma once
#include "prelude/prelude.cl"

// In the order of SubGroupForm.
#define FORM_LOCAL 0
#define FORM_PTX 1
#define FORM_KHR 2
#define FORM_INTEL 3
#define FORM_AMD 4

#if SUB_GROUP_FORM == FORM_LOCAL || GROUP_SIZE % SUB_GROUP_SIZE != 0
#define SUB_GROUP_ITEMS 1
#else
#define SUB_GROUP_ITEMS SUB_GROUP_SIZE
#endif
#define SUB_GROUPS (GROUP_SIZE / SUB_GROUP_ITEMS)
#define sub_group_index() (item_index(0) / SUB_GROUP_ITEMS)
#define index_in_sub_group() (item_index(0) % SUB_GROUP_ITEMS)

#if SUB_GROUP_ITEMS > 32
typedef u64 ItemMask;
#define count_items(mask) ((u32)popcount(mask))
#else
typedef u32 ItemMask;
#define count_items count_ones
#endif

#if SUB_GROUP_ITEMS == 1
#include "prelude/sub_group/local.cl"
#elif SUB_GROUP_FORM == FORM_PTX
#include "prelude/sub_group/ptx.cl"
#elif SUB_GROUP_FORM == FORM_KHR
#include "prelude/sub_group/khr.cl"
#elif SUB_GROUP_FORM == FORM_INTEL
#include "prelude/sub_group/intel.cl"
#else
#include "prelude/sub_group/amd.cl"
#endif

// Without this, Intel's compilers choose a size for each kernel.
#if SUB_GROUP_ITEMS > 1 && defined(cl_intel_required_subgroup_size)
#undef KERNEL_OF_GROUP
#define KERNEL_OF_GROUP(size) \
  __kernel __attribute__((reqd_work_group_size(size, 1, 1), intel_reqd_sub_group_size(SUB_GROUP_ITEMS))) void
#endif

// What a form has no instruction for.
#ifndef shuffle_in_four
#define shuffle_in_four(x, from) shuffle_xor(x, (item_index(0) ^ (from)) % 4)
#endif
#ifndef shuffle_up
#define shuffle_up(x, distance) \
  shuffle_xor(x, (item_index(0) ^ (item_index(0) - (distance))) % SUB_GROUP_ITEMS)
#endif

#ifndef sub_group_max
INLINE u32 sub_group_max(u32 x) {
  UNROLL
  for (u32 mask = 1; mask < SUB_GROUP_ITEMS; mask *= 2) x = max(x, shuffle_xor(x, mask));
  return x;
}

INLINE u32 sub_group_sum(u32 x) {
  UNROLL
  for (u32 mask = 1; mask < SUB_GROUP_ITEMS; mask *= 2) x += shuffle_xor(x, mask);
  return x;
}
#endif

// Replaces `x`, of any type of whole words, by shuffle(x, by).
#define SHUFFLE_WORDS(shuffle, Type, x, by)                                                               \
  {                                                                                                       \
    union {                                                                                               \
      Type value;                                                                                         \
      u32 words[sizeof(Type) / 4];                                                                        \
    } both;                                                                                               \
    both.value = x;                                                                                       \
    UNROLL                                                                                                \
    for (u32 word = 0; word < sizeof(Type) / 4; ++word) both.words[word] = shuffle(both.words[word], by); \
    x = both.value;                                                                                       \
  }
