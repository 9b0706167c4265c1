// The arithmetic of one pair over one block of topics, for both shapes and both sides.
//
// With `own` the row being updated, `other` the pair's row in the other table, and c = 1 / the topic's total,
// the pair's weight for a topic is own * other * c. PLSA shares the count out by that weight.
// LDA normalises it to a guess g, takes g out of both rows, and shares by
//   max(own - g, own prior) * max(other - g, other prior) * c.
// That is one of STEPS. The first guess still holds the pair's own share, and so takes out too much where counts are
// small. Each further step moves the guess halfway to the last result; three come close to the share that cvb0 stores.
// A FROZEN table of words never held the pair, so nothing is taken out of it.
// c is 0 in the padding, so that it takes no share.
#pragma once

#include "topics/sum.cl"

#define CORRECTED (STEPS > 0)

// In inference, a document of 64 pairs or more takes one step.
INLINE u32 steps_of(Task task) {
  if (!FROZEN) return STEPS;
  return task.length >= 64 || task.slot != IN_PLACE ? 1 : STEPS;
}

// Rows that hold a number for each topic.
typedef struct {
  GLOBAL const scalar* inverse_totals;
  GLOBAL const scalar* own_prior;
  GLOBAL const scalar* other_prior;
} Columns;

typedef struct {
  lanes scaled[DEPTH];  // own * c
#if CORRECTED
  lanes factor[DEPTH];       // c, and with one step own * c * c
  lanes least[DEPTH];        // own prior * c
  lanes other_least[DEPTH];  // other prior
#endif
} Own;

INLINE void own_load(Own* own, GLOBAL const scalar* row, const Columns* columns, u32 offset) {
  FOR_DEPTH(v) {
    const lanes c = lanes_load(columns->inverse_totals + offset, v);
    own->scaled[v] = lanes_load(row + offset, v) * c;
#if CORRECTED
    own->factor[v] = STEPS == 1 ? own->scaled[v] * c : c;
    own->least[v] = prior_load(columns->own_prior, offset, v) * c;
    own->other_least[v] = prior_load(columns->other_prior, offset, v);
#endif
  }
}

// Each lane's part of the total weight.
INLINE lanes pair_weight(const Own* own, const lanes* other) {
  lanes sum = own->scaled[0] * other[0];
  FOR_DEPTH(v) if (v > 0) sum = fma(own->scaled[v], other[v], sum);
  return sum;
}

#if STEPS == 1
// Replaces `other` by the corrected weights, and returns each lane's part of their total.
INLINE lanes pair_correct(const Own* own, lanes* other, scalar inverse_weight) {
  lanes sum = lanes_of(0.0f);
  FOR_DEPTH(v) {
    // -g = part * own->scaled. Negating `own` instead is miscompiled by Intel's CPU runtime 2026, in the gpu shape.
    const lanes part = other[v] * lanes_of(-inverse_weight);
    other[v] = lanes_at_least(fma(own->factor[v], part, own->scaled[v]), own->least[v]) *
               (FROZEN ? other[v] : lanes_at_least(fma(own->scaled[v], part, other[v]), own->other_least[v]));
    sum = v > 0 ? sum + other[v] : other[v];
  }
  return sum;
}
#elif STEPS > 1
// Replaces `weights` by the next step's, and returns each lane's part of their total. `negated` keeps -g.
INLINE lanes pair_step(const Own* own, const lanes* other, lanes* negated, lanes* weights,
                       scalar inverse_weight, bool first) {
  lanes sum = lanes_of(0.0f);
  FOR_DEPTH(v) {
    negated[v] = first ? own->scaled[v] * other[v] * lanes_of(-inverse_weight)
                       : fma(weights[v], lanes_of(-0.5f * inverse_weight), negated[v] * lanes_of(0.5f));
    weights[v] = lanes_at_least(fma(negated[v], own->factor[v], own->scaled[v]), own->least[v]) *
                 (FROZEN ? other[v] : lanes_at_least(other[v] + negated[v], own->other_least[v]));
    sum = v > 0 ? sum + weights[v] : weights[v];
  }
  return sum;
}
#endif

// `share` is the pair's count over its total weight.
INLINE void pair_add(lanes* sums, const lanes* other, scalar share) {
  FOR_DEPTH(v) sums[v] = fma(other[v], lanes_of(share), sums[v]);
}

// A segment's sum in the units of fixed point. PLSA has left the common factor own * c out until now.
INLINE lanes segment_units(const Own* own, const lanes* sums, u32 v, float to_fixed) {
#if CORRECTED
  return sums[v] * lanes_of(to_fixed);
#else
  return sums[v] * (own->scaled[v] * lanes_of(to_fixed));
#endif
}
