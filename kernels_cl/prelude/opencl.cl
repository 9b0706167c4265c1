#pragma once

#if !MATH_FAST
#pragma OPENCL FP_CONTRACT OFF
#endif

typedef uint u32;
typedef int i32;
typedef ulong u64;
typedef long i64;

#define KERNEL __kernel void
#define KERNEL_OF_GROUP(size) __kernel __attribute__((reqd_work_group_size(size, 1, 1))) void
#define INLINE static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_ARRAY __local
#define RESTRICT restrict
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

#define group_index(axis) ((u32)get_group_id(axis))
#define group_count(axis) ((u32)get_num_groups(axis))
#define item_index(axis) ((u32)get_local_id(axis))
#define global_index(axis) ((u64)get_global_id(axis))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE)

#define bits_of(x) as_int(x)
#define from_bits(x) as_float(x)
#define make_float4(x, y, z, w) ((float4)(x, y, z, w))
#define load_once(pointer) (*(pointer))

#if MATH_FAST
#define reciprocal(x) native_recip(x)
#else
#define reciprocal(x) (1.0f / (x))
#endif

#if HAS_ATOMIC_64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define atomic_add_i64(sum, value) atom_add(sum, value)
#else
// The halves are added apart, with a carry. The total is right once every item is done.
INLINE void atomic_add_i64(GLOBAL i64* sum, i64 value) {
  GLOBAL u32* halves = (GLOBAL u32*)sum;
  const u32 low = (u32)value;
  const u32 carry = atomic_add(halves, low) > ~low;
  atomic_add(halves + 1, (u32)((u64)value >> 32) + carry);
}
#endif

#if SHUFFLE_WIDTH
// NVIDIA's. Every item of the warp must take part.
INLINE float shuffle_xor(float x, u32 mask) {
  float y;
  __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(y) : "f"(x), "r"(mask));
  return y;
}

// The value held by item `from` of this item's aligned four.
INLINE float shuffle_in_four(float x, u32 from) {
  float y;
  __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 0x1c1f, -1;" : "=f"(y) : "f"(x), "r"(from));
  return y;
}
#endif

// PoCL ignores OpenCL's prefetch(), and Oclgrind does not know the built-in.
#if defined(__x86_64__) || defined(__aarch64__)
#define prefetch_line(pointer) __builtin_prefetch((const void*)(size_t)(pointer))
#else
#define prefetch_line(pointer)
#endif
