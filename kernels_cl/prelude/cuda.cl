#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef int i32;
typedef unsigned long long u64;
typedef long long i64;
typedef uint4 u32x4;
typedef ulonglong2 u64x2;

#define KERNEL extern "C" __global__ void
#define KERNEL_OF_GROUP(size) extern "C" __global__ __launch_bounds__(size) void
#define INLINE static __device__ __forceinline__
#define OUTLINED INLINE
#define GLOBAL
#define LOCAL
#define LOCAL_ARRAY __shared__
#define RESTRICT __restrict__
#define INLINE_PTX asm volatile
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define SCALAR_LOOP

#define ALONG(vector, axis) ((axis) == 0 ? vector.x : (axis) == 1 ? vector.y : vector.z)
#define group_index(axis) ALONG(blockIdx, axis)
#define group_count(axis) ALONG(gridDim, axis)
#define item_index(axis) ALONG(threadIdx, axis)
#define global_index(axis) ((u64)group_index(axis) * ALONG(blockDim, axis) + item_index(axis))
#define group_barrier() __syncthreads()
#define group_barrier_global() __syncthreads()

#define bits_of(x) __float_as_int(x)
#define from_bits(x) __int_as_float(x)
#define load_once(pointer) __ldcs(pointer)
#define atomic_add_i64(sum, value) atomicAdd((u64*)(sum), (u64)(value))
#define atomic_add_u32(sum, value) atomicAdd(sum, value)
#define atomic_or_u32(bits, value) atomicOr(bits, value)
#define atomic_swap_if_u32(word, expected, value) atomicCAS(word, expected, value)
#define count_ones(x) ((u32)__popc(x))
#define leading_zeros(x) ((u32)__clz(x))
#define prefetch_line(pointer)

// CUDA's own longlong4 and double4 are deprecated, and their successors are missing from older toolkits.
struct Long4 {
  i64 x, y, z, w;
};

INLINE Long4 long4_of(i64 x, i64 y, i64 z, i64 w) {
  return {x, y, z, w};
}

struct __align__(16) Double4 {
  double x, y, z, w;
};

INLINE Double4 double4_of(double x, double y, double z, double w) {
  return {x, y, z, w};
}

// OpenCL's arithmetic on vectors.
#define EACH_OF_FOUR(type, op)                               \
  INLINE type operator op(type a, type b) {                  \
    return {a.x op b.x, a.y op b.y, a.z op b.z, a.w op b.w}; \
  }
#define VECTOR_ARITHMETIC(type)                                                              \
  EACH_OF_FOUR(type, +)                                                                      \
  EACH_OF_FOUR(type, -)                                                                      \
  EACH_OF_FOUR(type, *)                                                                      \
  EACH_OF_FOUR(type, /)                                                                      \
  INLINE type operator-(type a) {                                                            \
    return {-a.x, -a.y, -a.z, -a.w};                                                         \
  }                                                                                          \
  INLINE type fma(type a, type b, type c) {                                                  \
    return {fma(a.x, b.x, c.x), fma(a.y, b.y, c.y), fma(a.z, b.z, c.z), fma(a.w, b.w, c.w)}; \
  }                                                                                          \
  INLINE type fmax(type a, type b) {                                                         \
    return {fmax(a.x, b.x), fmax(a.y, b.y), fmax(a.z, b.z), fmax(a.w, b.w)};                 \
  }
VECTOR_ARITHMETIC(float4)
VECTOR_ARITHMETIC(Double4)

INLINE float4 operator/(float a, float4 b) {
  return {a / b.x, a / b.y, a / b.z, a / b.w};
}

#if SOFTWARE_DIVISION
#include "prelude/software_division.cl"
#endif
