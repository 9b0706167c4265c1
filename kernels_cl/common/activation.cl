// The functions that squash a network's units, and their slopes. `real` is float16 in the cpu shape and float in
// the gpu shape. `kind` is a matrix::Squash, and the same for a whole launch.
#pragma once

#include "common/math.cl"

#define SQUASH_NONE 0
#define SQUASH_SOFTSIGN 1
#define SQUASH_SIGMOID 2

#if SHAPE_CPU
typedef float16 real;
#define real_exp exact_exp16
#define real_log exact_log16
#else
typedef float real;
#define real_exp exact_exp
#define real_log exact_log
#endif

// x / by, where `by` is 1, or is larger and leaves a quotient between 2^-60 and 1 in size.
INLINE real shrink(real x, real by) {
#if SHUFFLE_WIDTH && !SHAPE_CPU && !MATH_FAST
  // The correctly rounded quotient, without the branch that NVIDIA's division takes for other ranges. The quarters
  // keep the estimate from becoming denormal.
  const float quarter = 0.25f * by;
  float estimate;
  INLINE_PTX("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(quarter));
  const float inverse = 0.25f * fma(estimate, fma(-quarter, estimate, 1.0f), estimate);
  const float quotient = x * inverse;
  return fma(-fma(by, quotient, -x), inverse, quotient);
#else
  return x / by;
#endif
}

INLINE real softsign(real x) {
  return shrink(x, 1.0f + fabs(x));
}

// It levels off at 2^-29, so that products with it do not become denormal.
INLINE real sigmoid(real x) {
  return shrink((real)1.0f, 1.0f + real_exp(x < -20.0f ? (real)20.0f : -x));
}

INLINE real squash(real x, u32 kind) {
  return kind == SQUASH_SOFTSIGN ? softsign(x) : kind == SQUASH_SIGMOID ? sigmoid(x) : x;
}

// From the unit's output.
INLINE real squash_slope(real y, u32 kind) {
  const real rest = 1.0f - fabs(y);
  return kind == SQUASH_SOFTSIGN ? rest * rest : kind == SQUASH_SIGMOID ? y * rest : (real)1.0f;
}
