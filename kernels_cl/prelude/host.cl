// Lets the host compile the scalar parts of common/, so that it computes the same bits as the kernels.
// Included inside a namespace, after <bit>, <cmath> and <cstdint>.
#pragma once

using u32 = std::uint32_t;
using i32 = std::int32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;
using std::fma;

#define INLINE inline
#define SHAPE_CPU 0

inline i32 bits_of(float x) {
  return std::bit_cast<i32>(x);
}

inline float from_bits(i32 bits) {
  return std::bit_cast<float>(bits);
}
