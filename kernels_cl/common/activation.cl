// Activation functions and their derivatives. They take floats only.
// `kind` is a matrix::Activation, and is the same for a whole launch.
#pragma once

#include "common/vector.cl"

#define ACTIVATION_NONE 0
#define ACTIVATION_SOFTSIGN 1
#define ACTIVATION_SIGMOID 2

#if !LANES_DOUBLE

// x / by. Either `by` is 1, or it is larger and the magnitude of the quotient lies between 2^-60 and 1.
INLINE real bounded_divide(real x, real by) {
#if SOFTWARE_DIVISION
  const real scale = by < 0x1p64f ? (real)1.0f : (real)0x1p-64f;
  return software_bounded_divide(x * scale, by * scale);
#elif PTX_ARCHITECTURE && !SHAPE_CPU && !MATH_FAST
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
  return bounded_divide(x, 1.0f + fabs(x));
}

// It levels off at 2^-29, so that products with it do not become denormal.
INLINE real sigmoid(real x) {
  return bounded_divide((real)1.0f, 1.0f + real_exp(x < -20.0f ? (real)20.0f : -x));
}

INLINE real activate(real x, u32 kind) {
  return kind == ACTIVATION_SOFTSIGN ? softsign(x) : kind == ACTIVATION_SIGMOID ? sigmoid(x) : x;
}

// The derivative, from the activation's output `y`.
INLINE real activation_slope(real y, u32 kind) {
  const real rest = 1.0f - fabs(y);
  return kind == ACTIVATION_SOFTSIGN ? rest * rest : kind == ACTIVATION_SIGMOID ? y * rest : (real)1.0f;
}

#endif
