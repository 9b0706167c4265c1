// Counter-based random numbers: Philox-4x32 with ten rounds (Salmon et al. 2011).
// A number depends only on its seed and counter, not on the item that computes it.
#pragma once

#include "prelude/prelude.cl"

typedef struct {
  u32 word[4];
} RandomBits;

// `stream` tells apart the uses of one seed, and `element` counts within one use.
INLINE RandomBits random_bits(u64 seed, u64 stream, u64 element) {
  RandomBits state = {{(u32)element, (u32)(element >> 32), (u32)stream, (u32)(stream >> 32)}};
  u32 key_low = (u32)seed;
  u32 key_high = (u32)(seed >> 32);
  for (int round_index = 0; round_index < 10; ++round_index) {
    const u64 first = (u64)state.word[0] * 0xD2511F53u;
    const u64 second = (u64)state.word[2] * 0xCD9E8D57u;
    state.word[0] = (u32)(second >> 32) ^ state.word[1] ^ key_low;
    state.word[1] = (u32)second;
    state.word[2] = (u32)(first >> 32) ^ state.word[3] ^ key_high;
    state.word[3] = (u32)first;
    key_low += 0x9E3779B9u;
    key_high += 0xBB67AE85u;
  }
  return state;
}

// Uniform, and strictly between 0 and 1.
INLINE float random_unit(u32 bits) {
  return (float)((bits >> 8) | 1u) * 5.96046448e-08f;
}
