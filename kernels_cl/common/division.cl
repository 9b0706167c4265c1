// Division and square root with the same bits on every device, whether or not its driver rounds them correctly.
#pragma once

#include "prelude/prelude.cl"

// Correctly rounded. The operands are of one type: float, float4, double or, in the cpu shape, float16.
#if SOFTWARE_DIVISION
#define exact_divide(a, b) software_divide(a, b)
#define exact_sqrt(x) software_sqrt(x)
#else
#define exact_divide(a, b) ((a) / (b))
#ifdef __CUDACC__
INLINE float4 exact_sqrt(float4 v) {
  return make_float4(sqrt(v.x), sqrt(v.y), sqrt(v.z), sqrt(v.w));
}

template <class Scalar>
INLINE Scalar exact_sqrt(Scalar x) {
  return sqrt(x);
}
#else
#define exact_sqrt(x) sqrt(x)
#endif
#endif

// 1 / x for a magnitude from 2^-125 to 2^125, where it is cheaper than exact_divide. With fast math it is an estimate.
#if SOFTWARE_DIVISION
#define reciprocal(x) software_reciprocal(x)
#elif MATH_FAST && !LANES_DOUBLE && !defined(__CUDACC__)
#define reciprocal(x) native_recip(x)
#else
#define reciprocal(x) (1.0f / (x))
#endif
