// A polyphase resampler. The class Resampling, on the host, describes its blocks and weights.
#include "common/vector.cl"

#define BLOCK 16

typedef struct {
  u32 first_input;
  u32 phase;
  u32 first_output;
  u32 inside;
} Block;

// Reads the front of `sound`, and writes from `outputs_start` on, which is a multiple of BLOCK.
// Grid:    1-D. In the cpu shape an item takes BLOCKS_PER_ITEM blocks of one phase; in the gpu shape, one output.
// Owner:   each output has one writer.
// Order:   one fma chain for each output, over its block's inputs from first to last.
// Repeats: same bits in both shapes and on every device.
KERNEL_OF_GROUP(GROUP_SIZE)
audio_resample(u32 count, GLOBAL const Block* blocks, u32 taps, GLOBAL const float* weights,
               u32 outputs_start, GLOBAL float* sound) {
#if SHAPE_CPU
  GLOBAL const Block* own = blocks + group_index(0) * BLOCKS_PER_ITEM;
  GLOBAL const real* rows = (GLOBAL const real*)weights + own->phase * taps;
  GLOBAL const float* inputs[BLOCKS_PER_ITEM];
  real sums[BLOCKS_PER_ITEM];
  UNROLL
  for (u32 i = 0; i < BLOCKS_PER_ITEM; ++i) {
    inputs[i] = sound + own[i].first_input;
    sums[i] = 0.0f;
  }
  for (u32 tap = 0; tap < taps; ++tap) {
    UNROLL
    for (u32 i = 0; i < BLOCKS_PER_ITEM; ++i) sums[i] = fma(rows[tap], (real)inputs[i][tap], sums[i]);
  }
  const uint16 lane = as_uint16(lane_numbers());
  UNROLL
  for (u32 i = 0; i < BLOCKS_PER_ITEM; ++i) {
    real_at(sound + outputs_start + own[i].first_output) = lane < own[i].inside ? sums[i] : (real)0.0f;
  }
#else
  const u32 index = (u32)global_index(0) / BLOCK;
  const u32 lane = (u32)global_index(0) % BLOCK;
  if (index >= count) return;
  const Block block = blocks[index];
  GLOBAL const float* column = weights + block.phase * taps * BLOCK + lane;
  float sum = 0.0f;
  for (u32 tap = 0; tap < taps; ++tap) sum = fma(column[tap * BLOCK], sound[block.first_input + tap], sum);
  sound[outputs_start + block.first_output + lane] = lane < block.inside ? sum : 0.0f;
#endif
}
