// A reduction across the items of one group, whose result every item gets. The operation must be exact and
// commutative, since the order depends on the device.
#pragma once
#include "prelude/sub_group.cl"

// The values of scratch that it takes. They may be used again after one more barrier.
#define GROUP_REDUCE_SCRATCH SUB_GROUPS

// Defines `Type name(Type x, LOCAL Type* scratch)`, which is also a group_barrier_global(). GROUP_SIZE is a power of two,
// and all zeros are the identity. reduce_sub_group(x) reduces within a sub-group. join(&x, &other) works in place,
// since Mesa 25 loses a struct that a loop passes by value.
#if SHAPE_CPU
#define DEFINE_GROUP_REDUCE(name, Type, reduce_sub_group, join) \
  INLINE Type name(Type x, LOCAL Type* scratch) {               \
    return x;                                                   \
  }
#else
// Where there are too many sub-groups for one of them to join, fewer and fewer items each rake eight values into one.
#define DEFINE_GROUP_REDUCE(name, Type, reduce_sub_group, join)                                   \
  INLINE Type name(Type x, LOCAL Type* scratch) {                                                 \
    const u32 item = item_index(0);                                                               \
    x = reduce_sub_group(x);                                                                      \
    if (index_in_sub_group() == 0) scratch[sub_group_index()] = x;                                \
    group_barrier_global();                                                                       \
    u32 parts = SUB_GROUPS;                                                                       \
    UNROLL                                                                                        \
    for (; parts > 8 * SUB_GROUP_ITEMS; parts /= 8) {                                             \
      if (item < parts / 8) {                                                                     \
        x = scratch[item];                                                                        \
        for (u32 i = 1; i < 8; ++i) join(&x, scratch + item + i * (parts / 8));                   \
        scratch[item] = x;                                                                        \
      }                                                                                           \
      group_barrier();                                                                            \
    }                                                                                             \
    const Type nothing = {0};                                                                     \
    x = nothing;                                                                                  \
    for (u32 first = 0; first < parts; first += SUB_GROUP_ITEMS) {                                \
      if (first + index_in_sub_group() < parts) join(&x, scratch + first + index_in_sub_group()); \
    }                                                                                             \
    return reduce_sub_group(x);                                                                   \
  }
#endif
