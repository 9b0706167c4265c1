// Correctly rounded division and square root, for drivers that have neither. common/math.cl gives their public names.
// They are overloaded for float, float4 and, in the cpu shape, float16. Doubles keep the driver's operators, which
// OpenCL requires to be correctly rounded.
#pragma once

#ifdef __CUDACC__
#define OVERLOADED INLINE
#else
#define OVERLOADED INLINE __attribute__((overloadable))
#endif

// The estimates need 14 good bits. OpenCL promises 21 for these two, and none for its native_ functions.
#if PTX_ARCHITECTURE && !SHAPE_CPU
INLINE float reciprocal_estimate(float x) {
  float estimate;
  INLINE_PTX("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
  return estimate;
}
#else
#define reciprocal_estimate(x) (1.0f / (x))
#endif
#define rsqrt_estimate(x) rsqrt(x)

#define SOFTWARE_REAL float
#define SOFTWARE_INTEGER i32
#define SOFTWARE_BITS_OF bits_of
#define SOFTWARE_FROM_BITS from_bits
#define SOFTWARE_TO_REAL (float)
#include "prelude/newton.cl"

#if SHAPE_CPU
#define SOFTWARE_REAL float16
#define SOFTWARE_INTEGER int16
#define SOFTWARE_BITS_OF as_int16
#define SOFTWARE_FROM_BITS as_float16
#define SOFTWARE_TO_REAL convert_float16
#include "prelude/newton.cl"
#endif

OVERLOADED float4 software_reciprocal(float4 v) {
  return make_float4(software_reciprocal(v.x), software_reciprocal(v.y), software_reciprocal(v.z),
                     software_reciprocal(v.w));
}

OVERLOADED float4 software_divide(float4 a, float4 b) {
  return make_float4(software_divide(a.x, b.x), software_divide(a.y, b.y), software_divide(a.z, b.z),
                     software_divide(a.w, b.w));
}

OVERLOADED float4 software_sqrt(float4 v) {
  return make_float4(software_sqrt(v.x), software_sqrt(v.y), software_sqrt(v.z), software_sqrt(v.w));
}

#define NATIVE_DIVISION(type)                       \
  OVERLOADED type software_reciprocal(type x) {     \
    return 1.0 / x;                                 \
  }                                                 \
  OVERLOADED type software_divide(type a, type b) { \
    return a / b;                                   \
  }                                                 \
  OVERLOADED type software_sqrt(type x) {           \
    return sqrt(x);                                 \
  }

#ifdef __CUDACC__

NATIVE_DIVISION(double)

INLINE Double4 software_reciprocal(Double4 x) {
  return double4_of(1.0, 1.0, 1.0, 1.0) / x;
}

INLINE Double4 software_divide(Double4 a, Double4 b) {
  return a / b;
}

#else

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
NATIVE_DIVISION(double)
NATIVE_DIVISION(double2)
NATIVE_DIVISION(double3)
NATIVE_DIVISION(double4)
NATIVE_DIVISION(double8)
NATIVE_DIVISION(double16)
#endif

// A user's plain `sqrt` becomes exact too, so it must take every width.
#define SQRT_BY_PARTS(type, first, rest)                          \
  OVERLOADED type software_sqrt(type x) {                         \
    return (type)(software_sqrt(x.first), software_sqrt(x.rest)); \
  }
SQRT_BY_PARTS(float2, lo, hi)
SQRT_BY_PARTS(float3, s01, s2)
SQRT_BY_PARTS(float8, lo, hi)
#if !SHAPE_CPU
SQRT_BY_PARTS(float16, lo, hi)
#endif
#undef sqrt
#define sqrt(x) software_sqrt(x)

#endif
