// One pass of a stable radix sort: radix_count, an exclusive scan of the counts, then radix_scatter.
// The build defines VALUE_BYTES, which is 0 for keys alone.
// Grid:    1-D, a group per chunk.
// Owner:   counts[digit * groups + group] is that group's; after the scan, it is where its keys with that digit go.
#include "primitives/chunk.cl"
#include "primitives/element.cl"

#if VALUE_BYTES == 8
typedef u64 payload;
#else
typedef u32 payload;
#endif

// For functions with the parameters `shift` and `mask`.
#define DIGIT(key) ((u32)(to_order(key) >> shift) & mask)

#define COUNT_KERNEL                                                                          \
  KERNEL_OF_GROUP(GROUP_SIZE)                                                                 \
  radix_count(u32 count, u32 chunk, u32 shift, u32 mask, GLOBAL const element* RESTRICT keys, \
              GLOBAL u32* RESTRICT counts)
#define SCATTER_KERNEL                                                                                 \
  KERNEL_OF_GROUP(GROUP_SIZE)                                                                          \
  radix_scatter(u32 count, u32 chunk, u32 shift, u32 mask, GLOBAL const u32* RESTRICT starts,          \
                GLOBAL const element* keys, GLOBAL const payload* values, GLOBAL element* sorted_keys, \
                GLOBAL payload* sorted_values)

#if SHAPE_CPU
#include "primitives/sort_cpu.cl"
#else
#include "primitives/sort_gpu.cl"
#endif
