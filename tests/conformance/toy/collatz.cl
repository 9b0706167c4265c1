#include "prelude/prelude.cl"

// Counts the steps of the Collatz map from each of the numbers first + 1 to first + count, but no more than `most`.
// Grid:  1-D, an item for each number, and perhaps a few more.
// Owner: item i is the only writer of steps[i].
KERNEL collatz_steps(u32 first, u32 count, u32 most, GLOBAL u32* steps) {
  const u64 i = global_index(0);
  if (i >= count) return;
  u32 taken = 0;
  for (u64 n = first + i + 1; n != 1 && taken < most; ++taken) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  steps[i] = taken;
}
