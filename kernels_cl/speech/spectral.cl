// A wide first convolution and its gradient, by FFT with overlap-save. For a window of 21 frames, this takes a
// sixth of the multiplications of a matrix product.
//
// A tile is 64 frames, read as a polynomial modulo x^64 + 1. Its spectrum is its value at the 32 roots of x^32 = i;
// the other roots give the conjugates. Multiplying by the conjugate spectrum of a window's weights correlates the two,
// and all but the last width - 1 results are clear of the wrap-around.
// Spectra are [64 x tiles x pitch]: the real parts of the 32 bins, and then the imaginary ones. The frames carry a 1
// in their channel 13, whose one weight is the bias.
#include "speech/rows.cl"

#define BINS (TILE_POINTS / 2)

// The work is a grid of lines by columns. In the cpu shape an item takes a whole line. In the gpu shape a group takes
// part of a line, and an item `cell` columns. An item past the end repeats the last cell, and must not write.
#if SHAPE_CPU
#define FOR_CELLS(line, lines, column, pitch, cell) \
  for (u32 line = group_index(0), column = 0; line < (lines) && column < (pitch); column += VECTOR)
#define is_spare(pitch, cell) false
#else
#define groups_in_line(pitch, cell) max(((pitch) / (cell) + GROUP_SIZE - 1) / GROUP_SIZE, 1u)
#define own_column(pitch, cell) \
  ((group_index(0) % groups_in_line(pitch, cell) * GROUP_SIZE + item_index(0)) * (cell))
#define FOR_CELLS(line, lines, column, pitch, cell)                  \
  const u32 line = group_index(0) / groups_in_line(pitch, cell);     \
  const u32 column = min(own_column(pitch, cell), (pitch) - (cell)); \
  if (line < (lines))
#define is_spare(pitch, cell) (own_column(pitch, cell) >= (pitch))
#endif

// These kernels walk along more rows at once than a CPU's own prefetcher follows.
#define fetch_ahead(matrix, pitch, row, column) \
  prefetch_line(cell_of(matrix, pitch, row, column) + 2 * VECTOR)

// Node n of the transform's tree splits a remainder modulo x^2h - r into those modulo x^h - s and x^h + s, for
// nodes 2n and 2n + 1. This is s, the square root of r, for nodes 1 to 31: cosine and sine.
INLINE float root_of_node(u32 node, u32 part) {
  const float roots[BINS - 1][2] = {
      {0.707106769f, 0.707106769f},  {0.923879504f, 0.382683426f},  {-0.382683426f, 0.923879504f},
      {0.980785251f, 0.195090324f},  {-0.195090324f, 0.980785251f}, {0.555570245f, 0.831469595f},
      {-0.831469595f, 0.555570245f}, {0.99518472f, 0.0980171412f},  {-0.0980171412f, 0.99518472f},
      {0.634393275f, 0.773010433f},  {-0.773010433f, 0.634393275f}, {0.881921291f, 0.471396744f},
      {-0.471396744f, 0.881921291f}, {0.290284663f, 0.956940353f},  {-0.956940353f, 0.290284663f},
      {0.99879545f, 0.0490676761f},  {-0.0490676761f, 0.99879545f}, {0.671558976f, 0.740951121f},
      {-0.740951121f, 0.671558976f}, {0.903989315f, 0.427555084f},  {-0.427555084f, 0.903989315f},
      {0.336889863f, 0.941544056f},  {-0.941544056f, 0.336889863f}, {0.970031261f, 0.242980182f},
      {-0.242980182f, 0.970031261f}, {0.514102757f, 0.857728601f},  {-0.857728601f, 0.514102757f},
      {0.803207517f, 0.59569931f},   {-0.59569931f, 0.803207517f},  {0.146730468f, 0.989176512f},
      {-0.989176512f, 0.146730468f}};
  return roots[node - 1][part];
}

// The two points that a butterfly of a stage joins, and its root.
#define BUTTERFLY(stage, index)                           \
  const u32 block = (index) >> (4 - (stage));             \
  const u32 gap = BINS / 2 >> (stage);                    \
  const u32 low = (index) + block * gap;                  \
  const u32 high = low + gap;                             \
  const real c = root_of_node((1 << (stage)) + block, 0); \
  const real s = root_of_node((1 << (stage)) + block, 1)

// Unrolling keeps the points in a GPU's registers. A CPU has too few, and short loops suit it better.
#if SHAPE_CPU
#define FOR_POINTS(i, count) \
  NO_UNROLL                  \
  for (u32 i = 0; i < (count); ++i)
#else
#define FOR_POINTS FOR_EACH
#endif

// The forward transform of each tile. Its points are its source rows, `step` apart, padded with zeros.
KERNEL_OF_GROUP(GROUP_SIZE)
spectra_from_rows(u32 tiles, GLOBAL const Sources* RESTRICT table, u32 step,
                  GLOBAL const float* RESTRICT rows, u32 pitch, float scale, GLOBAL float* RESTRICT spectra) {
  if (is_spare(pitch, 1)) return;
  FOR_CELLS(tile, tiles, column, pitch, 1) {
    const Sources from = table[tile];
    real x[TILE_POINTS];
    FOR_POINTS(point, TILE_POINTS) {
      const u32 source = point - from.skipped;
      if (source < from.count) fetch_ahead(rows, pitch, from.first + source * step, column);
      fetch_ahead(spectra, pitch, point * tiles + tile, column);
      x[point] = source < from.count ? real_at(cell_of(rows, pitch, from.first + source * step, column))
                                     : (real)0.0f;
    }
    FOR_POINTS(stage, 5) {
      FOR_POINTS(index, BINS / 2) {
        BUTTERFLY(stage, index);
        const real re = fma(c, x[high], fma(-s, x[BINS + high], x[low]));
        const real im = fma(s, x[high], fma(c, x[BINS + high], x[BINS + low]));
        x[high] = fma((real)2.0f, x[low], -re);
        x[BINS + high] = fma((real)2.0f, x[BINS + low], -im);
        x[low] = re;
        x[BINS + low] = im;
      }
    }
    FOR_POINTS(point, TILE_POINTS)
    real_at(cell_of(spectra, pitch, point * tiles + tile, column)) = x[point] * scale;
  }
}

// The inverse transform, times 32, and then the activation. Only the rows that the table names are written.
KERNEL_OF_GROUP(GROUP_SIZE)
spectra_to_rows(u32 tiles, GLOBAL const Sources* RESTRICT table, u32 step,
                GLOBAL const float* RESTRICT spectra, u32 pitch, u32 activation,
                GLOBAL float* RESTRICT rows) {
  if (is_spare(pitch, 1)) return;
  FOR_CELLS(tile, tiles, column, pitch, 1) {
    const Sources to = table[tile];
    real x[TILE_POINTS];
    FOR_POINTS(point, TILE_POINTS) {
      fetch_ahead(spectra, pitch, point * tiles + tile, column);
      x[point] = real_at(cell_of(spectra, pitch, point * tiles + tile, column));
    }
    FOR_POINTS(stages_done, 5) {
      FOR_POINTS(index, BINS / 2) {
        BUTTERFLY(4 - stages_done, index);
        const real re = x[low] - x[high];
        const real im = x[BINS + low] - x[BINS + high];
        x[low] += x[high];
        x[BINS + low] += x[BINS + high];
        x[high] = fma(c, re, s * im);
        x[BINS + high] = fma(c, im, -s * re);
      }
    }

    FOR_POINTS(point, TILE_POINTS) {
      const u32 target = point - to.skipped;
      if (target >= to.count) continue;
      fetch_ahead(rows, pitch, to.first + target * step, column);
      real_at(cell_of(rows, pitch, to.first + target * step, column)) =
          activation == ACTIVATION_SOFTSIGN ? softsign(x[point]) : x[point];
    }
    // Unrolled, 64 sigmoids would overflow a GPU's instruction cache.
    NO_UNROLL
    for (u32 target = 0; activation == ACTIVATION_SIGMOID && target < to.count; ++target) {
      GLOBAL real* x_there = &real_at(cell_of(rows, pitch, to.first + target * step, column));
      *x_there = sigmoid(*x_there);
    }
  }
}

// The real or the imaginary part of one bin, for each channel of a tile's frames.
typedef struct __attribute__((aligned(16))) {
  float of[VECTOR];
} Channels;

// On a GPU, CACHE_TILES copies one bin of some tiles to local memory. CHANNELS_OF reads its real or imaginary part.
#if SHAPE_CPU
#define TILE_CACHE
#define CACHE_TILES(bin, first, end)
#define CHANNELS_OF(name, part, bin, first, tile) \
  GLOBAL const float* name = frames[((part)*BINS + (bin)) * tiles + (tile)].of
#else
#define TILE_CACHE LOCAL_ARRAY Channels cached[2][TILES_PER_BLOCK]
#define CACHE_TILES(bin, first, end)                                           \
  group_barrier();                                                             \
  NO_UNROLL                                                                    \
  for (u32 tile = (first) + item_index(0); tile < (end); tile += GROUP_SIZE) { \
    cached[0][tile - (first)] = frames[(bin)*tiles + tile];                    \
    cached[1][tile - (first)] = frames[(BINS + (bin)) * tiles + tile];         \
  }                                                                            \
  group_barrier()
#define CHANNELS_OF(name, part, bin, first, tile)             \
  const Channels name##_all = cached[part][(tile) - (first)]; \
  const float* name = name##_all.of
#endif

// The spectra of the layer's output: the frames' times the conjugates of the weights', summed over the channels in
// order. A line is one bin of TILES_PER_BLOCK tiles, and keeps its weights in registers.
KERNEL_OF_GROUP(GROUP_SIZE)
spectra_mix(u32 tiles, GLOBAL const Channels* RESTRICT frames, GLOBAL const float* RESTRICT weights,
            u32 pitch, GLOBAL float* RESTRICT out) {
  TILE_CACHE;
  const u32 blocks = (tiles + TILES_PER_BLOCK - 1) / TILES_PER_BLOCK;
  FOR_CELLS(line, BINS * blocks, column, pitch, 4) {
    const u32 bin = line / blocks;
    lanes w_re[SPECTRAL_CHANNELS], w_im[SPECTRAL_CHANNELS];
    FOR_EACH(channel, SPECTRAL_CHANNELS) {
      w_re[channel] = lanes_at(weights, pitch, bin * SPECTRAL_CHANNELS + channel, column);
      w_im[channel] = lanes_at(weights, pitch, (BINS + bin) * SPECTRAL_CHANNELS + channel, column);
    }
    const u32 first = line % blocks * TILES_PER_BLOCK;
    const u32 end = min(first + TILES_PER_BLOCK, tiles);
    CACHE_TILES(bin, first, end);
    NO_UNROLL
    for (u32 tile = first; tile < end && !is_spare(pitch, 4); ++tile) {
      CHANNELS_OF(x_re, 0, bin, first, tile);
      CHANNELS_OF(x_im, 1, bin, first, tile);
      lanes re_re = lanes_of(0.0f), im_im = re_re, im_re = re_re, re_im = re_re;
      FOR_EACH(channel, SPECTRAL_CHANNELS) {
        re_re = fma(lanes_of(x_re[channel]), w_re[channel], re_re);
        im_im = fma(lanes_of(x_im[channel]), w_im[channel], im_im);
        im_re = fma(lanes_of(x_im[channel]), w_re[channel], im_re);
        re_im = fma(lanes_of(x_re[channel]), w_im[channel], re_im);
      }
      fetch_ahead(out, pitch, bin * tiles + tile, column);
      fetch_ahead(out, pitch, (BINS + bin) * tiles + tile, column);
      lanes_at(out, pitch, bin * tiles + tile, column) = re_re + im_im;
      lanes_at(out, pitch, (BINS + bin) * tiles + tile, column) = im_re - re_im;
    }
  }
}

// As many channels as there are registers for their sums.
#if !SHAPE_CPU
#define CHANNELS_AT_ONCE SPECTRAL_CHANNELS
#elif defined(__AVX512F__)
#define CHANNELS_AT_ONCE 7
#else
#define CHANNELS_AT_ONCE 2
#endif

// A GPU hides latency by loading the next TILES_AHEAD tiles while it works on these. It can only wait for all its loads
// at once, so they are issued together.
typedef struct {
  lanes re[TILES_AHEAD], im[TILES_AHEAD];
} Deltas;

INLINE Deltas deltas_from(GLOBAL const float* deltas, u32 pitch, u32 tiles, u32 bin, u32 first, u32 last,
                          u32 column) {
  Deltas some;
  FOR_EACH(i, TILES_AHEAD) {
    some.re[i] = lanes_at(deltas, pitch, bin * tiles + min(first + i, last), column);
    some.im[i] = lanes_at(deltas, pitch, (BINS + bin) * tiles + min(first + i, last), column);
  }
  return some;
}

// Each shard's gradient, as spectra with a tile for each channel: those of the frames times the conjugates of the
// derivatives', summed over the shard's tiles in order. A line is one bin of one shard.
KERNEL_OF_GROUP(GROUP_SIZE)
spectra_correlate(u32 shards, GLOBAL const u32* RESTRICT cuts, u32 tiles,
                  GLOBAL const Channels* RESTRICT frames, GLOBAL const float* RESTRICT deltas, u32 pitch,
                  GLOBAL float* RESTRICT gradients) {
  TILE_CACHE;
  FOR_CELLS(line, BINS * shards, column, pitch, 4) {
    for (u32 lowest = 0; lowest < SPECTRAL_CHANNELS; lowest += CHANNELS_AT_ONCE) {
      const u32 bin = line / shards;
      const u32 shard = line % shards;
      const u32 last = cuts[shard + 1] - 1;
      lanes re[CHANNELS_AT_ONCE], im[CHANNELS_AT_ONCE];
      FOR_EACH(channel, CHANNELS_AT_ONCE) re[channel] = im[channel] = lanes_of(0.0f);
      Deltas next = deltas_from(deltas, pitch, tiles, bin, cuts[shard], last, column);
      for (u32 first = cuts[shard]; first <= last; first += TILES_PER_BLOCK) {
        const u32 end = min(first + TILES_PER_BLOCK, last + 1);
        CACHE_TILES(bin, first, end);
        NO_UNROLL
        for (u32 from = first; from < end; from += TILES_AHEAD) {
          const Deltas d = next;
          next = deltas_from(deltas, pitch, tiles, bin, from + TILES_AHEAD, last, column);
          FOR_EACH(i, TILES_AHEAD) {
            const u32 tile = from + i;
            if (tile >= end) continue;
            if (lowest == 0) {
              fetch_ahead(deltas, pitch, bin * tiles + tile, column);
              fetch_ahead(deltas, pitch, (BINS + bin) * tiles + tile, column);
            }
            CHANNELS_OF(x_re, 0, bin, first, tile);
            FOR_EACH(channel, CHANNELS_AT_ONCE) {
              re[channel] = fma(lanes_of(x_re[lowest + channel]), d.re[i], re[channel]);
              im[channel] = fma(lanes_of(-x_re[lowest + channel]), d.im[i], im[channel]);
            }
            CHANNELS_OF(x_im, 1, bin, first, tile);
            FOR_EACH(channel, CHANNELS_AT_ONCE) {
              re[channel] = fma(lanes_of(x_im[lowest + channel]), d.im[i], re[channel]);
              im[channel] = fma(lanes_of(x_im[lowest + channel]), d.re[i], im[channel]);
            }
          }
        }
      }
      FOR_EACH(channel, CHANNELS_AT_ONCE) {
        if (is_spare(pitch, 4)) continue;
        const u32 row = (shard * TILE_POINTS + bin) * SPECTRAL_CHANNELS + lowest + channel;
        fetch_ahead(gradients, pitch, row, column);
        fetch_ahead(gradients, pitch, row + BINS * SPECTRAL_CHANNELS, column);
        lanes_at(gradients, pitch, row, column) = re[channel];
        lanes_at(gradients, pitch, row + BINS * SPECTRAL_CHANNELS, column) = im[channel];
      }
    }
  }
}
