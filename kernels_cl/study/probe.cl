// Applies each operation that must give the same bits on every device, for the host to compare with its own results.
#include "common/fixed.cl"
#include "common/random.cl"

// Operation i writes results[i * count...]. lib/compute/opening/arithmetic.cpp lists them in the same order.
// Grid:    1-D, one item for each LANES_PER_ITEM of `count`.
KERNEL probe(GLOBAL const float* xs, GLOBAL const float* ys, u32 count, GLOBAL float* results) {
  const u64 first = global_index(0) * LANES_PER_ITEM;
  const lanes x = lanes_load(xs + first, 0);
  const lanes y = lanes_load(ys + first, 0);
  const lanes product = x * y;
  GLOBAL float* out = results + first;
  lanes_store(out, 0, fma(x, y, -product));
  lanes_store(out + count, 0, x * x + y);
  lanes_store(out + 2 * count, 0, exact_divide(x, y));
  lanes_store(out + 3 * count, 0, lanes_exp(x));
  lanes_store(out + 4 * count, 0, lanes_log(y));
  lanes_store(out + 5 * count, 0,
              fixed_to_lanes(fixed_add(fixed_of(x * lanes_of(1e15f)), fixed_of(x * lanes_of(1e9f)))));
  lanes_store(out + 6 * count, 0, fma(y - y, x, y - y));
  for (u32 lane = 0; lane < LANES_PER_ITEM; ++lane) {
    out[7 * count + lane] = reciprocal(ys[first + lane]);
    out[8 * count + lane] = exact_sqrt(ys[first + lane]);
    out[9 * count + lane] = random_unit(random_bits(count, 1, first + lane).word[lane % 4]);
    out[10 * count + lane] = 0.0f;
  }
  // A long loop, since some drivers cut loops short.
  u32 state = 1;
  NO_UNROLL
  for (u32 step = 0; first == 0 && step < 70 * count; ++step) state = (state ^ step) * 69069;
  out[10 * count] = (float)(state >> 8);
}
