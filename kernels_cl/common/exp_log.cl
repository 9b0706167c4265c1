// exp and log by range reduction and a polynomial, from correctly rounded operations only.
// math.cl includes this once for each type, with REAL, INTEGER, NAME, BITS_OF, FROM_BITS and TO_REAL defined.

// Within 1 ulp. Results below the least normal float are 0, so none is denormal.
INLINE REAL NAME(exp)(REAL x) {
  // x = n ln 2 + r. Adding 1.5 * 2^23 rounds to a whole number and leaves n in the low bits.
  const REAL inside = x > -88.0f ? (x < 89.0f ? x : (REAL)89.0f) : (REAL)-88.0f;
  const REAL shifted = fma(inside, (REAL)1.44269502f, (REAL)12582912.0f);
  const REAL n = shifted - 12582912.0f;
  const REAL high = fma(n, (REAL)-0.693145752f, inside);
  const REAL low = n * -1.42860677e-06f;
  const REAL r = high + low;

  // Minimax fit of (exp(r) - 1 - r) / r^2.
  REAL p = fma((REAL)0.00138144672f, r, (REAL)0.00836878084f);
  p = fma(p, r, (REAL)0.0416683927f);
  p = fma(p, r, (REAL)0.166665196f);
  p = fma(p, r, (REAL)0.49999994f);
  p = 1.0f + (high + fma(p * r, r, low));

  const REAL scaled = FROM_BITS(BITS_OF(p) + (BITS_OF(shifted) - 0x4B400000) * 0x00800000);
  const REAL finite = x < -87.3365402f ? (REAL)0.0f : scaled;
  return x <= 88.7228317f ? finite : (x > 0.0f ? (REAL)from_bits(0x7F800000) : (REAL)from_bits(0x7FC00000));
}

// Within 1 ulp. Denormal arguments count as 0.
INLINE REAL NAME(log)(REAL x) {
  // x = 2^e (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  const INTEGER magnitude = BITS_OF(x) & 0x7FFFFFFF;
  const INTEGER e = (magnitude - 0x3F3504F3) >> 23;
  const REAL f = FROM_BITS(((magnitude - 0x3F3504F3) & 0x007FFFFF) + 0x3F3504F3) - 1.0f;

  // Minimax fit of (log(1 + f) - f) / f^2.
  REAL p = fma((REAL)-0.0762185603f, f, (REAL)0.129044935f);
  p = fma(p, f, (REAL)-0.132429853f);
  p = fma(p, f, (REAL)0.141818136f);
  p = fma(p, f, (REAL)-0.166090816f);
  p = fma(p, f, (REAL)0.200019747f);
  p = fma(p, f, (REAL)-0.250015825f);
  p = fma(p, f, (REAL)0.333333254f);
  p = fma(p, f, (REAL)-0.499999881f);
  const REAL result = fma(TO_REAL(e), (REAL)0.693147182f, fma(p * f, f, f));

  const REAL positive = magnitude < 0x7F800000 ? result : x;
  const REAL nonzero = x > 0.0f ? positive : (REAL)from_bits(0x7FC00000);
  return magnitude < 0x00800000 ? (REAL)-from_bits(0x7F800000) : nonzero;
}

#undef REAL
#undef INTEGER
#undef NAME
#undef BITS_OF
#undef FROM_BITS
#undef TO_REAL
