// Collapsed variational Bayes for one pair over one vector of topics, for both shapes: `cvb` with VARIANCES,
// and otherwise `cvb0`. A pair's share is its distribution over the topics, gamma. Means include their priors.
#pragma once

#include "topics/sum.cl"

// These floors are far below rounding, and keep every product a normal float.
#define LEAST_SHARE 0x1p-60f
#define LEAST_VARIANCE 0x1p-60f

typedef struct {
  lanes mean;
  lanes variance;
} Moments;

// What stays frozen for a block of documents, apart from the words' rows.
typedef struct {
  GLOBAL const scalar* means;  // The topics' totals.
  GLOBAL const scalar* variances;
  GLOBAL const scalar* alpha;
  GLOBAL const scalar* used;
  float beta;
  float beta_total;
} Topics;

// The pairs of each document that a launch sums, and those that it then updates.
typedef struct {
  u32 sum_first;
  u32 sum_end;
  u32 visit_first;
  u32 visit_end;
} PairRange;

// One vector of each row in Topics.
typedef struct {
  Moments total;
  lanes alpha;
  lanes used;
} TopicLanes;

// These fill their structs in place, since Mesa 25 loses one that a loop returns into an array.
INLINE void moments_load(Moments* to, GLOBAL const scalar* means, GLOBAL const scalar* variances, u32 v) {
  to->mean = lanes_load(means, v);
  to->variance = VARIANCES ? lanes_load(variances, v) : lanes_of(0.0f);
}

INLINE void moments_start(Moments* to, lanes prior) {
  to->mean = prior;
  to->variance = lanes_of(0.0f);
}

INLINE void topic_load(TopicLanes* to, const Topics* topics, u32 offset, u32 v) {
  moments_load(&to->total, topics->means + offset, topics->variances + offset, v);
  to->alpha = prior_load(topics->alpha, offset, v);
  to->used = lanes_load(topics->used + offset, v);
}

// What a pair adds to the statistics: n gamma, and n gamma (1 - gamma).
INLINE Moments pair_moments(lanes share, float count) {
  const lanes mean = share * lanes_of(count);
  const Moments moments = {mean, fma(-mean, share, mean)};
  return moments;
}

INLINE void moments_add(Moments* to, lanes share, float count) {
  const Moments pair = pair_moments(share, count);
  to->mean = to->mean + pair.mean;
  if (VARIANCES) to->variance = to->variance + pair.variance;
}

INLINE Moments moments_without(Moments all, Moments pair, lanes prior) {
  const Moments rest = {lanes_at_least(all.mean - pair.mean, prior),
                        lanes_at_least(all.variance - pair.variance, lanes_of(LEAST_VARIANCE))};
  return rest;
}

// exp(-x / 2), with the exponent kept within 30 of zero, to 2 parts in 10^7. Having no special cases, it takes half
// the work of exact_exp.
INLINE lanes variance_factor(lanes x) {
  const lanes bounded = lanes_at_most(lanes_at_least(x, lanes_of(-60.0f)), lanes_of(60.0f));
  // The result is 2^(n + r). Adding 1.5 * 2^23 rounds to a whole number and leaves n in the low bits.
  const lanes scale = lanes_of(-0.721347511f);
  const lanes shifted = fma(bounded, scale, lanes_of(12582912.0f));
  const lanes r = fma(bounded, scale, lanes_of(12582912.0f) - shifted);
  lanes p = fma(lanes_of(0.00132647273f), r, lanes_of(0.00967151299f));
  p = fma(p, r, lanes_of(0.0555073358f));
  p = fma(p, r, lanes_of(0.240222424f));
  p = fma(p, r, lanes_of(0.693147004f));
  p = fma(p, r, lanes_of(1.0f));
#if SHAPE_CPU
  return as_float16(as_uint16(p) + (as_uint16(shifted) << 23));
#else
#define TIMES_POWER(lane) from_bits((u32)bits_of(p.lane) + ((u32)bits_of(shifted.lane) << 23))
  return make_lanes(TIMES_POWER(x), TIMES_POWER(y), TIMES_POWER(z), TIMES_POWER(w));
#endif
}

// The weights of a pair's next share are plain * exp(-spread / 2).
typedef struct {
  lanes plain;
  lanes spread;
} Terms;

// Takes the pair out of its document.
INLINE Terms share_terms(Moments* document, Moments word, const TopicLanes* topic, const Topics* topics,
                         lanes share, float count) {
  const Moments pair = pair_moments(share, count);
#if VARIANCES
  const Moments a = *document = moments_without(*document, pair, topic->alpha);
  const Moments b = moments_without(word, pair, lanes_of(topics->beta));
  const Moments c = moments_without(topic->total, pair, lanes_of(topics->beta_total));
  // One division serves for three.
  const lanes ab = a.mean * b.mean;
  const lanes over_abc = reciprocal(ab * c.mean);
  const lanes over_ab = over_abc * c.mean;
  const lanes over_a = over_ab * b.mean;
  const lanes over_b = over_ab * a.mean;
  const lanes over_c = over_abc * ab;
  const lanes spread =
      fma(a.variance * over_a, over_a, fma(b.variance * over_b, over_b, -(c.variance * over_c * over_c)));
  const Terms terms = {ab * over_c * topic->used, spread};
#else
  const lanes a = lanes_at_least(document->mean - share, topic->alpha);
  const lanes b = lanes_at_least(word.mean - share, lanes_of(topics->beta));
  const lanes c = lanes_at_least(topic->total.mean - share, lanes_of(topics->beta_total));
  document->mean = lanes_at_least(document->mean - pair.mean, topic->alpha);
  const Terms terms = {a * b * topic->used * reciprocal(c), lanes_of(0.0f)};
#endif
  return terms;
}

INLINE lanes share_weights(Terms terms) {
  return VARIANCES ? terms.plain * variance_factor(terms.spread) : terms.plain;
}

// Puts the pair back into its document, and returns its new share.
INLINE lanes share_update(Moments* document, lanes weights, float inverse_total, float count) {
  const lanes share = fma(weights, lanes_of(inverse_total), lanes_of(LEAST_SHARE));
  moments_add(document, share, count);
  return share;
}
