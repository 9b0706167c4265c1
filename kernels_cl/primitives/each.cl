// Elementwise kernels.
// Grid:    1-D, a group per chunk.
// Owner:   an element's item writes its results.
#include "primitives/chunk.cl"
#include "primitives/search.cl"

KERNEL_OF_GROUP(GROUP_SIZE)
copy_elements(u32 count, u32 chunk, GLOBAL const element* RESTRICT from, GLOBAL element* RESTRICT to) {
  FOR_EACH_IN_CHUNK(index) to[index] = from[index];
}

KERNEL_OF_GROUP(GROUP_SIZE)
binary_search(u32 count, u32 chunk, GLOBAL const element* sorted, u32 size, GLOBAL const element* wanted,
              u32 or_equal, GLOBAL u32* places) {
  FOR_EACH_IN_CHUNK(index) places[index] = count_below(sorted, size, wanted[index], or_equal);
}

// Maps the elements to ones that sort in reverse; doing it twice restores them. `indices` may be null.
KERNEL_OF_GROUP(GROUP_SIZE)
invert_order(u32 count, u32 chunk, GLOBAL const element* from, GLOBAL element* to, GLOBAL u32* indices) {
  FOR_EACH_IN_CHUNK(index) {
    to[index] = from_order(~to_order(from[index]));
    if (indices) indices[index] = index;
  }
}

// Without `payloads`, a word carries its index.
KERNEL_OF_GROUP(GROUP_SIZE)
borrow_bits(u32 count, u32 chunk, GLOBAL const u64* keys, GLOBAL const u64* payloads, u32 payload_bits,
            GLOBAL u64* words) {
  const u64 payload_mask = ((u64)1 << payload_bits) - 1;
  FOR_EACH_IN_CHUNK(index) {
    words[index] = keys[index] << payload_bits | ((payloads ? payloads[index] : index) & payload_mask);
  }
}
