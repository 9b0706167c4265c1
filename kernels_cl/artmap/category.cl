// A category's statistics, their update by Welford's method, a row's distance from it, and its map field.
#pragma once

#include "artmap/reduce.cl"

// A module's arrays; see Sections.
typedef struct {
  GLOBAL float* window_rows;
  GLOBAL float* window_columns;
  GLOBAL float* moments;
  GLOBAL float* terms;
  GLOBAL float* biases;
  GLOBAL float* volumes;
  GLOBAL u32* counts;
  GLOBAL i32* labels;
  GLOBAL float* bounds;
  GLOBAL u32* pending;
  GLOBAL u32* pending_logs;
  GLOBAL float* distances;
  GLOBAL Link* links;
  Module module;
  u32 features;
  u32 stride;
} Art;

INLINE Art art_of(GLOBAL float* arena, Module module, u32 features) {
  const Sections at = sections_of(module, features);
  const Art art = {arena + at.window_rows,
                   arena + at.window_columns,
                   arena + at.moments,
                   arena + at.terms,
                   arena + at.biases,
                   arena + at.volumes,
                   (GLOBAL u32*)(arena + at.counts),
                   (GLOBAL i32*)(arena + at.labels),
                   arena + at.bounds,
                   (GLOBAL u32*)(arena + at.pending),
                   (GLOBAL u32*)(arena + at.pending_logs),
                   arena + at.distances,
                   (GLOBAL Link*)(arena + at.links),
                   module,
                   features,
                   stride_of(features)};
  return art;
}

// Where a category starts in `moments` and in `terms`.
INLINE u64 category_at(const Art* art, u32 category) {
  return (u64)category * 2 * art->stride;
}

// Some devices flush denormals and some do not, so nothing is allowed near them.
#define NEGLIGIBLE 9.094947e-13f  // 2^-40
#define flush_tiny(x, zero) (fabs(x) < NEGLIGIBLE ? (zero) : (x))

// Factors that depend on a category's count, including the row being learnt.
typedef struct {
  float inverse;
  float kept;  // (count - 1) / count
  float added_variance;
} Weights;

INLINE Weights weights_of(const Art* art, u32 count) {
  const float inverse = exact_divide(1.0f, (float)count);
  const Weights weights = {inverse, 1.0f - inverse,
                           count == 1 ? art->module.first_variance : art->module.added_variance};
  return weights;
}

INLINE real variance_of(real squares, Weights weights) {
  return fma(squares, (real)weights.inverse, (real)weights.added_variance);
}

// Welford's Q + (x - mean)(x - new mean), in a form that rounding cannot make smaller than Q.
INLINE real updated_squares(real squares, real offset, Weights weights) {
  const real grown = fma(offset * offset, (real)weights.kept, squares);
  return grown < NEGLIGIBLE * NEGLIGIBLE ? (real)0.0f : grown;
}

INLINE wide fixed_log(real x) {
  return to_wide(to_whole(real_log(x) * LOG_SCALE));
}

// These features' terms of the log volume, in fixed point.
INLINE wide log_variances(const Art* art, u32 feature, real squares, Weights weights) {
  return fixed_log((i32)feature + lane_numbers() < (i32)art->features ? variance_of(squares, weights)
                                                                      : (real)1.0f);
}

INLINE float volume_of(i64 logs) {
  return (float)logs * (1.0f / LOG_SCALE);
}

// A category's statistics for LANES features, and a row's offset from their means.
typedef struct {
  real offset;  // From the mean.
  real mean;
  real squares;
} Moments;

INLINE Moments moments_of(const Art* art, u32 category, u32 feature, GLOBAL const float* row) {
  GLOBAL const float* from = art->moments + category_at(art, category) + feature;
  const Moments moments = {real_at(row + feature) - real_at(from), real_at(from),
                           real_at(from + art->stride)};
  return moments;
}

// The moments of the item's first features. Loading them early hides the latency.
INLINE Moments first_moments(const Art* art, u32 category, GLOBAL const float* row) {
  return moments_of(art, category, least(item_index(0) * LANES, art->stride - LANES), row);
}

// The log volume that the category would have after learning `row`. An unused category is all zeros.
INLINE float group_volume_after(const Art* art, u32 category, Weights weights, GLOBAL const float* row,
                                Moments first, LOCAL i64* scratch) {
  wide logs = 0;
  FOR_OWN (feature, art->features) {
    const Moments moments = feature < GROUP_SIZE * LANES ? first : moments_of(art, category, feature, row);
    logs += log_variances(art, feature, updated_squares(moments.squares, moments.offset, weights), weights);
  }
  return volume_of(group_sum(lanes_total(logs), scratch));
}

typedef struct {
  real scale;
  real shift;
} Terms;

INLINE Terms store_terms(const Art* art, u32 category, u32 feature, real mean, real squares,
                         Weights weights) {
  const real scale = exact_sqrt(exact_divide((real)0.5f, variance_of(squares, weights)));
  Terms terms;
  terms.scale = (i32)feature + lane_numbers() < (i32)art->features ? scale : (real)0.0f;
  terms.shift = -(mean * terms.scale);
  GLOBAL float* to = art->terms + category_at(art, category) + feature;
  real_at(to) = terms.scale;
  real_at(to + art->stride) = terms.shift;
  return terms;
}

INLINE void store_size(const Art* art, u32 category, u32 count, float volume) {
  art->counts[category] = count;
  art->volumes[category] = volume;
  art->biases[category] = fma(-0.5f, volume, exact_log((float)count));
}

// The category learns these features of `row`.
INLINE Terms learn_features(const Art* art, u32 category, u32 feature, Weights weights,
                            GLOBAL const float* row) {
  const Moments before = moments_of(art, category, feature, row);
  const real squares = updated_squares(before.squares, before.offset, weights);
  const real moved = fma(before.offset, (real)weights.inverse, before.mean);
  const real mean = flush_tiny(moved, (real)0.0f);
  GLOBAL float* to = art->moments + category_at(art, category) + feature;
  real_at(to) = mean;
  real_at(to + art->stride) = squares;
  return store_terms(art, category, feature, mean, squares, weights);
}

// A distance is half the squared Mahalanobis distance. A block's sum starts at this, so that it is never denormal.
#define BLOCK_START NEGLIGIBLE

// The padding past the last feature adds zero.
INLINE real add_distance(real sum, real x, float scale, float shift) {
  const real scaled = fma(x, (real)scale, (real)shift);
  return fma(scaled, scaled, sum);
}

INLINE u32 span_end(const Art* art, u32 span) {
  return least((span + 1) * SPAN, art->features);
}

INLINE GLOBAL float* window_distances(const Art* art, u32 span, u32 row) {
  return art->distances + (u64)(span * WINDOW + row) * art->module.capacity;
}

// The map field: how often each category has seen each outcome. See Link.

// P(outcome | category) for one link.
INLINE float link_share(const Art* art, u32 category, u32 link) {
  return exact_divide((float)art->links[link].count, (float)art->counts[category]);
}

INLINE u32 find_link(const Art* art, i32 label, u32 outcome) {
  u32 link = ~label;
  while (link != NO_INDEX && art->links[link].outcome != outcome) link = art->links[link].next;
  return link;
}

// Whether match tracking must walk linked lists. With it on, a category has several outcomes only at max_categories.
INLINE bool tracks_lists(const Art* art) {
  return art->module.links != 0 && art->module.min_probability != 0;
}

// Whether P(outcome | category) is at least Pmin, for the categories from `first` that have these labels.
INLINE whole agree(const Art* art, u32 first, whole labels, u32 outcome, bool lists) {
  const whole agrees = ((labels ^ (i32)outcome) & (art->module.min_probability == 0 ? 0 : -1)) == 0;
  if (!lists) return agrees;
  i32 each[LANES];
  unpack(agrees, each);
  FOR_LANES_WHERE (lane, labels < 0) {
    const u32 link = find_link(art, art->labels[first + lane], outcome);
    each[lane] = link != NO_INDEX && link_share(art, first + lane, link) >= art->module.min_probability;
  }
  return pack(each) != 0;
}

INLINE void add_vote(GLOBAL i64* votes, u32 outcome, float weight) {
#if SHAPE_CPU
  votes[outcome] += (i64)weight;
#else
  atomic_add_i64(votes + outcome, (i64)weight);
#endif
}

// Adds P(outcome | category) times `weight` to the votes of each outcome.
INLINE void cast_votes(const Art* art, u32 category, i32 label, float weight, GLOBAL i64* votes) {
  if (label >= 0) {
    add_vote(votes, label, weight);
    return;
  }
  for (u32 link = ~label; link != NO_INDEX; link = art->links[link].next) {
    add_vote(votes, art->links[link].outcome, weight * link_share(art, category, link));
  }
}

// Counts an outcome for a category that has `count` rows so far. One item calls it. Returns the links now in use.
INLINE u32 count_outcome(const Art* art, u32 category, u32 count, u32 outcome) {
  u32 links = art->module.links;
  i32 label = count == 0 ? (i32)outcome : art->labels[category];
  if (label >= 0 && label != (i32)outcome) {
    const Link so_far = {(u32)label, count, NO_INDEX};
    art->links[links] = so_far;
    label = ~links++;
  }
  if (label < 0) {
    const u32 link = find_link(art, label, outcome);
    if (link != NO_INDEX) {
      ++art->links[link].count;
    } else {
      const Link added = {outcome, 1, (u32)~label};
      art->links[links] = added;
      label = ~links++;
    }
  }
  art->labels[category] = label;
  return links;
}
