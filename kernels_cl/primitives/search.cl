#pragma once
#include "primitives/element.cl"

// How many of the sorted elements lie below `wanted`, or with `or_equal`, not above it.
INLINE u32 count_below(GLOBAL const element* sorted, u32 size, element wanted, u32 or_equal) {
  if (size == 0) return 0;
  const element target = to_order(wanted);
  // Every search takes the same steps, so there is no branch to mispredict or to diverge on.
  u32 first = 0;
  for (; size > 1; size -= size / 2) {
    const element middle = to_order(sorted[first + size / 2]);
    first += (or_equal ? middle <= target : middle < target) ? size / 2 : 0;
  }
  const element last = to_order(sorted[first]);
  return first + (or_equal ? last <= target : last < target);
}
