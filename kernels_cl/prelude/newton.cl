// Division and square root by Newton's method with fma, from estimates with a relative error of up to 2^-14.
// Exponents and special values are handled as integers, so no float operation meets a denormal.
// software_division.cl includes this once for each type, with the SOFTWARE_ macros defined.

// For a magnitude from 2^-125 to 2^125.
OVERLOADED SOFTWARE_REAL software_reciprocal(SOFTWARE_REAL x) {
  const SOFTWARE_REAL one = 1.0f;
  const SOFTWARE_REAL estimate = reciprocal_estimate(x);
  // A step from either neighbour of 1 / x rounds correctly (Markstein 1990), unless the significand of x is all ones
  // and the step is from below. So the first step aims slightly high.
  const SOFTWARE_REAL neighbour = fma(estimate, fma(-x, estimate, one) + 0x1p-27f, estimate);
  return fma(neighbour, fma(-x, neighbour, one), neighbour);
}

// For a positive `b` that software_reciprocal takes, if neither the quotient nor the remainder is denormal.
// With a correctly rounded reciprocal, one correction is enough (Brisebarre, Muller and Raina 2004).
OVERLOADED SOFTWARE_REAL software_bounded_divide(SOFTWARE_REAL a, SOFTWARE_REAL b) {
  const SOFTWARE_REAL inverse = software_reciprocal(b);
  const SOFTWARE_REAL quotient = a * inverse;
  return fma(-fma(b, quotient, -a), inverse, quotient);
}

// Gives the bits of a positive denormal a leading one, and an exponent field of zero or less.
OVERLOADED SOFTWARE_INTEGER software_normalize(SOFTWARE_INTEGER bits) {
  return bits < 0x00800000 ? SOFTWARE_BITS_OF(SOFTWARE_TO_REAL(bits)) - (149 << 23) : bits;
}

// IEEE 754's quotient of any two floats.
OVERLOADED SOFTWARE_REAL software_divide(SOFTWARE_REAL a, SOFTWARE_REAL b) {
  const SOFTWARE_INTEGER zero = 0, infinity = 0x7F800000, not_a_number = 0x7FC00000;
  const SOFTWARE_INTEGER a_size = SOFTWARE_BITS_OF(a) & 0x7FFFFFFF, b_size = SOFTWARE_BITS_OF(b) & 0x7FFFFFFF;
  const SOFTWARE_INTEGER a_bits = software_normalize(a_size), b_bits = software_normalize(b_size);
  const SOFTWARE_REAL dividend = SOFTWARE_FROM_BITS((a_bits & 0x007FFFFF) | 0x3F800000);
  const SOFTWARE_REAL divisor = SOFTWARE_FROM_BITS((b_bits & 0x007FFFFF) | 0x3F800000);
  const SOFTWARE_REAL quotient = software_bounded_divide(dividend, divisor);
  const SOFTWARE_INTEGER exponent = (SOFTWARE_BITS_OF(quotient) >> 23) + (a_bits >> 23) - (b_bits >> 23);

  // A denormal result is rounded again, to nearest even. Two more bits hold the remainder's sign, to decide ties.
  const SOFTWARE_REAL remainder = fma(-quotient, divisor, dividend);
  const SOFTWARE_INTEGER sticky = remainder > 0.0f ? zero + 1 : remainder < 0.0f ? zero - 1 : zero;
  const SOFTWARE_INTEGER digits = ((SOFTWARE_BITS_OF(quotient) & 0x007FFFFF) | 0x00800000) * 4 + sticky;
  const SOFTWARE_INTEGER shift = min(max(1 - exponent, zero), zero + 26) + 2;
  const SOFTWARE_INTEGER rounded =
      (digits + ((zero + 1) << (shift - 1)) - 1 + (digits >> shift & 1)) >> shift;
  const SOFTWARE_INTEGER finite = min((min(max(exponent - 1, zero), zero + 254) << 23) + rounded, infinity);

  const SOFTWARE_INTEGER vanishes = (a_size == 0) | (b_size == infinity);
  const SOFTWARE_INTEGER diverges = (a_size == infinity) | (b_size == 0);
  const SOFTWARE_INTEGER invalid = (vanishes & diverges) | (max(a_size, b_size) > infinity);
  const SOFTWARE_INTEGER size = vanishes ? zero : diverges ? infinity : finite;
  const SOFTWARE_INTEGER sign = (SOFTWARE_BITS_OF(a) ^ SOFTWARE_BITS_OF(b)) & ~0x7FFFFFFF;
  return SOFTWARE_FROM_BITS(invalid ? not_a_number : sign | size);
}

// IEEE 754's square root of any float.
OVERLOADED SOFTWARE_REAL software_sqrt(SOFTWARE_REAL x) {
  // x = reduced * 4^power, with `reduced` from 1 up to 4.
  const SOFTWARE_INTEGER given = SOFTWARE_BITS_OF(x), not_a_number = 0x7FC00000;
  const SOFTWARE_INTEGER bits = software_normalize(given & 0x7FFFFFFF) - 0x3F800000;
  const SOFTWARE_INTEGER power = bits >> 24;
  const SOFTWARE_REAL reduced = SOFTWARE_FROM_BITS((bits & 0x00FFFFFF) + 0x3F800000);
  const SOFTWARE_REAL inverse = rsqrt_estimate(reduced);
  const SOFTWARE_REAL estimate = reduced * inverse;
  const SOFTWARE_REAL root = fma(fma(-estimate, estimate, reduced), 0.5f * inverse, estimate);

  // Tuckerman's test: the root is correctly rounded if root * below < reduced <= root * above.
  const SOFTWARE_INTEGER below = SOFTWARE_BITS_OF(root) - 1, above = below + 2;
  const SOFTWARE_INTEGER rounded = fma(-root, SOFTWARE_FROM_BITS(above), reduced) > 0.0f   ? above
                                   : fma(-root, SOFTWARE_FROM_BITS(below), reduced) > 0.0f ? below + 1
                                                                                           : below;

  const SOFTWARE_INTEGER is_own_root = ((given & 0x7FFFFFFF) == 0) | (given >= 0x7F800000);
  return SOFTWARE_FROM_BITS(is_own_root ? given : given < 0 ? not_a_number : rounded + power * 0x00800000);
}

#undef SOFTWARE_REAL
#undef SOFTWARE_INTEGER
#undef SOFTWARE_BITS_OF
#undef SOFTWARE_FROM_BITS
#undef SOFTWARE_TO_REAL
