// From samples to the energies of mel bands. The class Analyser, on the host, describes the tables.
// The build defines WINDOW, BANDS, GROUP_SIZE, and BINS, which is half the size of the FFT.
#include "common/vector.cl"

// How a group holds its frames. In the cpu shape it is one item, and a `real` has a lane for each of 16 frames.
// In the gpu shape its items share one frame in local memory.
#define PADDED_WINDOW ((WINDOW + 3) / 4 * 4)

#if SHAPE_CPU

#define SHARED
#define SHARED_ARRAY
#define FOR_OWN(index, first, end) for (u32 index = first; index < (end); ++index)
#define next_step()

// Written as a select of whole vectors, this is one shuffle. PoCL would build a vector literal lane by lane.
INLINE real in_pairs(real a, real b) {
  return (int16)(1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0) != 0 ? a : b;
}

INLINE real evens(real a, real b) {
  return in_pairs(a.s020246468a8acece, b.s020246468a8acece);
}

INLINE real odds(real a, real b) {
  return in_pairs(a.s131357579b9bdfdf, b.s131357579b9bdfdf);
}

// Each quarter of the four rows is a 4 x 4 matrix. Shuffles within quarters are the cheap ones.
INLINE void transpose_quarters(const real* rows, real* columns) {
  columns[0] = evens(evens(rows[0], rows[1]), evens(rows[2], rows[3]));
  columns[1] = evens(odds(rows[0], rows[1]), odds(rows[2], rows[3]));
  columns[2] = odds(evens(rows[0], rows[1]), evens(rows[2], rows[3]));
  columns[3] = odds(odds(rows[0], rows[1]), odds(rows[2], rows[3]));
}

// PoCL splits vload4 into several loads, but not this.
typedef struct __attribute__((packed, aligned(4))) {
  float4 all;
} Unaligned;

INLINE float4 four_at(GLOBAL const float* from) {
  return ((GLOBAL const Unaligned*)from)->all;
}

// Reads PADDED_WINDOW samples of each frame.
INLINE void load_frames(GLOBAL const float* sound, GLOBAL const u32* starts, real* samples) {
  starts += group_index(0) * 16;
  NO_UNROLL
  for (u32 first = 0; first < WINDOW; first += 4, sound += 4) {
    real rows[4];
    UNROLL
    for (u32 i = 0; i < 4; ++i) {
      rows[i] = (real)(four_at(sound + starts[i]), four_at(sound + starts[i + 4]),
                       four_at(sound + starts[i + 8]), four_at(sound + starts[i + 12]));
    }
    transpose_quarters(rows, samples + first);
  }
}

INLINE void store_frames(const real* bands, GLOBAL float* energies) {
  GLOBAL float4* to = (GLOBAL float4*)(energies + group_index(0) * 16 * BANDS);
  NO_UNROLL
  for (u32 first = 0; first < BANDS; first += 4, ++to) {
    real rows[4];
    transpose_quarters(bands + first, rows);
    UNROLL
    for (u32 i = 0; i < 4; ++i) {
      to[i * (BANDS / 4)] = rows[i].s0123;
      to[(i + 4) * (BANDS / 4)] = rows[i].s4567;
      to[(i + 8) * (BANDS / 4)] = rows[i].s89ab;
      to[(i + 12) * (BANDS / 4)] = rows[i].scdef;
    }
  }
}

#else

#define SHARED LOCAL
#define SHARED_ARRAY LOCAL_ARRAY
#define FOR_OWN(index, first, end) for (u32 index = first + item_index(0); index < (end); index += GROUP_SIZE)
#define next_step() group_barrier()

INLINE void load_frames(GLOBAL const float* sound, GLOBAL const u32* starts, LOCAL real* samples) {
  FOR_OWN (i, 0, WINDOW) samples[i] = sound[starts[group_index(0)] + i];
}

INLINE void store_frames(LOCAL const real* bands, GLOBAL float* energies) {
  FOR_OWN (band, 0, BANDS) energies[group_index(0) * BANDS + band] = bands[band];
}

#endif

#define PRE_EMPHASIS 0.97f
#define ENERGY_FLOOR 1e-12f
#define PARTS 8
#define ODD_STAGES ((BINS & 0xAAAA) != 0)

typedef struct {
  real re;
  real im;
} Complex;

INLINE Complex times_twiddle(Complex z, GLOBAL const float* twiddles, u32 twiddle) {
  const real re = twiddles[2 * twiddle];
  const real im = twiddles[2 * twiddle + 1];
  const Complex product = {fma(z.re, re, -(z.im * im)), fma(z.im, re, z.re * im)};
  return product;
}

INLINE real tapered(SHARED const real* samples, real mean, GLOBAL const float* taper, u32 i) {
  if (i >= WINDOW) return 0.0f;
  return fma((real)-PRE_EMPHASIS, samples[i == 0 ? 0 : i - 1] - mean, samples[i] - mean) * taper[i];
}

INLINE Complex tapered_pair(SHARED const real* samples, real mean, GLOBAL const float* taper, u32 i) {
  const Complex pair = {tapered(samples, mean, taper, 2 * i), tapered(samples, mean, taper, 2 * i + 1)};
  return pair;
}

INLINE void butterfly(Complex* even, Complex* odd, GLOBAL const float* twiddles, u32 twiddle) {
  const Complex term = times_twiddle(*odd, twiddles, twiddle);
  odd->re = even->re - term.re;
  odd->im = even->im - term.im;
  even->re += term.re;
  even->im += term.im;
}

// Stage s of a radix-2 FFT joins transforms of 2^s points. This takes four points through `stage` and the next.
INLINE void two_stages(SHARED Complex* points, GLOBAL const float* twiddles, u32 stage, u32 index) {
  const u32 size = 1u << stage;
  const u32 within = index & (size - 1);
  const u32 twiddle = within * (BINS / 2 >> stage);
  points += 4 * index - 3 * within;
  Complex a = points[0], b = points[size], c = points[2 * size], d = points[3 * size];
  butterfly(&a, &b, twiddles, 2 * twiddle);
  butterfly(&c, &d, twiddles, 2 * twiddle);
  butterfly(&a, &c, twiddles, twiddle);
  butterfly(&b, &d, twiddles, twiddle + BINS / 2);
  points[0] = a;
  points[size] = b;
  points[2 * size] = c;
  points[3 * size] = d;
}

// The real FFT packs even and odd samples as real and imaginary parts. This unpacks a bin, as four times its power.
INLINE real power_at(SHARED const Complex* points, GLOBAL const float* twiddles, u32 bin) {
  const Complex a = points[bin];
  const Complex b = points[BINS - bin];
  const Complex of_odd = {a.im + b.im, b.re - a.re};
  const Complex odd = times_twiddle(of_odd, twiddles, bin);
  const real re = (a.re + b.re) + odd.re;
  const real im = (a.im - b.im) + odd.im;
  return fma(re, re, im * im);
}

// Frame f is the WINDOW samples of `sound` from starts[f].
// Grid:    1-D, a group for each frame, or for each 16 in the cpu shape.
// Owner:   a group writes its frames' rows of `energies`.
// Order:   for the mean, part p adds samples p, p + PARTS, ..., and the parts are added in order. A band
//          starts at the floor, which swallows whatever might be denormal, and adds its bins from low to high.
// Repeats: same bits in both shapes, for any GROUP_SIZE and on every device.
KERNEL_OF_GROUP(GROUP_SIZE)
audio_bands(GLOBAL const float* sound, GLOBAL const u32* starts, GLOBAL const float* taper,
            GLOBAL const float* twiddles, GLOBAL const float* slopes, GLOBAL const u32* reversed,
            GLOBAL const u32* edges, GLOBAL float* energies) {
  SHARED_ARRAY real values[PADDED_WINDOW];  // The samples, and later the powers.
  SHARED_ARRAY Complex points[BINS];
  SHARED_ARRAY real sums[BANDS];
  load_frames(sound, starts, values);
  next_step();

  FOR_OWN (part, 0, PARTS) {
    real sum = 0.0f;
    for (u32 i = part; i < WINDOW; i += PARTS) sum += values[i];
    sums[part] = sum;
  }
  next_step();

  real total = 0.0f;
  for (u32 part = 0; part < PARTS; ++part) total += sums[part];
  const real mean = total * (1.0f / WINDOW);
  FOR_OWN (i, 0, BINS / 2) {
    Complex even = tapered_pair(values, mean, taper, i);
    Complex odd = tapered_pair(values, mean, taper, i + BINS / 2);
    if (ODD_STAGES) butterfly(&even, &odd, twiddles, 0);
    points[reversed[i]] = even;
    points[reversed[i] + 1] = odd;
  }
  next_step();

  NO_UNROLL
  for (u32 stage = ODD_STAGES; (1u << stage) < BINS; stage += 2) {
    FOR_OWN (index, 0, BINS / 4) two_stages(points, twiddles, stage, index);
    next_step();
  }

  FOR_OWN (bin, 1, BINS) values[bin] = power_at(points, twiddles, bin);
  next_step();

  FOR_OWN (band, 0, BANDS) {
    real energy = ENERGY_FLOOR;
    for (u32 bin = edges[band]; bin < edges[band + 2]; ++bin)
      energy = fma((real)slopes[2 * bin + (bin < edges[band + 1] ? 0 : 1)], values[bin], energy);
    sums[band] = energy;
  }
  next_step();
  store_frames(sums, energies);
}
