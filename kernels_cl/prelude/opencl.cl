#pragma once

#if !MATH_FAST
#pragma OPENCL FP_CONTRACT OFF
#endif

typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef int i32;
typedef ulong u64;
typedef long i64;
typedef uint4 u32x4;
typedef ulong2 u64x2;
typedef long4 Long4;
#define long4_of(x, y, z, w) ((long4)(x, y, z, w))

#if LANES_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double4 Double4;
#define double4_of(x, y, z, w) ((double4)(x, y, z, w))
#endif

#define KERNEL __kernel void
#define KERNEL_OF_GROUP(size) __kernel __attribute__((reqd_work_group_size(size, 1, 1))) void
#define INLINE static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_ARRAY __local
#define RESTRICT restrict
#define INLINE_PTX __asm__ volatile
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

// PoCL defines the macros of its target processor. Intel's runtime does not.
#if defined(__x86_64__) || defined(__aarch64__)
#define NAMED_CPU 1
#else
#define NAMED_CPU 0
#endif

// Keeps a long function out of line, since PoCL compiles whatever is inlined in a kernel three times. In the cpu
// shape it must use no work-item index or barrier. It is not static, or PoCL 3.1 crashes when passing local memory.
#if SHAPE_CPU && NAMED_CPU
#define OUTLINED __attribute__((noinline))
#else
#define OUTLINED INLINE
#endif

// For a loop that a CPU's vectoriser would make longer and no faster.
#if SHAPE_CPU
#define SCALAR_LOOP _Pragma("clang loop vectorize(disable) unroll(disable)")
#else
#define SCALAR_LOOP
#endif

#define group_index(axis) ((u32)get_group_id(axis))
#define group_count(axis) ((u32)get_num_groups(axis))
#define item_index(axis) ((u32)get_local_id(axis))
#define global_index(axis) ((u64)get_global_id(axis))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE)
// Also makes the group's writes to global memory visible to its items.
#define group_barrier_global() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define bits_of(x) as_int(x)
#define from_bits(x) as_float(x)
#define make_float4(x, y, z, w) ((float4)(x, y, z, w))
#define load_once(pointer) (*(pointer))
#define count_ones(x) popcount((u32)(x))
#define leading_zeros(x) clz((u32)(x))

// For global or local memory. Each returns the old value.
#define atomic_add_u32(sum, value) atomic_add(sum, value)
#define atomic_or_u32(bits, value) atomic_or(bits, value)
#define atomic_swap_if_u32(word, expected, value) atomic_cmpxchg(word, expected, value)

#if HAS_ATOMIC_64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define atomic_add_i64(sum, value) atom_add(sum, value)
#else
// The halves are added separately, with a carry. The total is right once every item is done.
INLINE void atomic_add_i64(GLOBAL i64* sum, i64 value) {
  GLOBAL u32* halves = (GLOBAL u32*)sum;
  const u32 low = (u32)value;
  const u32 carry = atomic_add(halves, low) > ~low;
  atomic_add(halves + 1, (u32)((u64)value >> 32) + carry);
}
#endif

// PoCL ignores OpenCL's prefetch(). Intel's runtime obeys it.
#if NAMED_CPU
#define prefetch_line(pointer) __builtin_prefetch((const void*)(size_t)(pointer))
#elif SHAPE_CPU
#define prefetch_line(pointer) prefetch((GLOBAL const u8*)(pointer), 1)
#else
#define prefetch_line(pointer)
#endif

#if SOFTWARE_DIVISION
#include "prelude/software_division.cl"
#endif
