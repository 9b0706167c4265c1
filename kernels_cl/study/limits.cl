// Microbenchmarks of a device's peak bandwidth and arithmetic. The build defines GROUP_SIZE and CHAINS.
#include "common/lanes.cl"

// Grid:    1-D. In the cpu shape an item takes `run` neighbouring vectors, and in the gpu shape `run` is 1.
KERNEL_OF_GROUP(GROUP_SIZE)
limit_copy(GLOBAL const lanes* RESTRICT from, u32 run, GLOBAL lanes* RESTRICT to) {
  const u64 first = global_index(0) * run;
  for (u32 i = 0; i < run; ++i) to[first + i] = from[first + i];
}

// Counts to `steps` in CHAINS independent chains of fma. `one` is an argument, so that the compiler cannot fold them.
// Grid:    1-D, an item for each `lanes` of the totals.
KERNEL_OF_GROUP(GROUP_SIZE) limit_fma(u32 steps, float one, GLOBAL lanes* totals) {
  const lanes ones = totals[global_index(0)] * lanes_of(0.0f) + lanes_of(one);
  lanes chains[CHAINS];
  UNROLL
  for (u32 chain = 0; chain < CHAINS; ++chain) chains[chain] = ones * lanes_of((float)chain);
  for (u32 step = 0; step < steps; step += 8) {
    UNROLL
    for (u32 i = 0; i < 8 * CHAINS; ++i) chains[i % CHAINS] = fma(chains[i % CHAINS], lanes_of(one), ones);
  }
  lanes total = lanes_of(0.0f);
  UNROLL
  for (u32 chain = 0; chain < CHAINS; ++chain) total = total + chains[chain];
  totals[global_index(0)] = total;
}
