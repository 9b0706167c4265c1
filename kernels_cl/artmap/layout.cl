// How ART modules lie in device memory. The host compiles this too.
#pragma once

#include "common/math.cl"

// Rows are scored this many at a time, with a lane for each.
#define WINDOW 32
// The order of a distance's sum: the features of a block, then the blocks of a span, then the spans.
#define BLOCK 32
#define SPAN 256
// Logarithms are added as whole multiples of 1 / LOG_SCALE, so a volume is the same in any order.
#define LOG_SCALE 4194304.0f
// Votes are fixed-point too. A category's vote is exp(score - top score) times this.
#define VOTE_SCALE 68719476736.0f
#define NO_INDEX 0xFFFFFFFFu

// One ART module with its map field. The arrays of all modules lie in one buffer of 32-bit words, the arena.
typedef struct {
  u64 base;
  u64 first_step;  // Where this round's steps start in the arrays that all modules share.
  u32 steps;
  u32 capacity;  // An odd multiple of 16, so that the rows of `distances` fall in different cache sets.
  u32 categories;
  u32 max_categories;
  u32 links;
  float first_variance;  // Of a new category.
  float added_variance;  // Added to the sample variance of any other category.
  float ceiling;         // The vigilance limit: log volumes stay strictly below it.
  float min_probability;
  u32 link_capacity;
  float added_variance_inverse;
  float bound_start;  // The least possible log volume after learning, minus a margin for rounding.
} Module;

// The map field is sparse. A category that has seen one outcome holds it as its label. Any other holds ~i,
// where link i starts the list of its outcomes.
typedef struct {
  u32 outcome;
  u32 count;
  u32 next;
} Link;

// Where a module's arrays start in the arena.
typedef struct {
  u64 window_rows;     // [WINDOW][stride]
  u64 window_columns;  // [stride][WINDOW]
  u64 moments;         // [capacity][2][stride]: the means, and the sums of squares.
  u64 terms;           // [capacity][2][stride]: a and b, such that a feature's distance is (a x + b)^2.
  u64 biases;          // A score is the bias less the distance.
  u64 volumes;
  u64 counts;
  u64 labels;
  u64 bounds;  // This and the next two are scratch of the search for a category.
  u64 pending;
  u64 pending_logs;
  u64 distances;  // [spans][WINDOW][capacity]
  u64 links;
  u64 end;
} Sections;

// The features, padded with zeros to a multiple of 16.
INLINE u32 stride_of(u32 features) {
  return (features + 15) / 16 * 16;
}

INLINE u32 spans_of(u32 features) {
  return (features + SPAN - 1) / SPAN;
}

INLINE Sections sections_of(Module module, u32 features) {
  const u64 stride = stride_of(features);
  const u64 capacity = module.capacity;
  Sections at;
  at.window_rows = module.base;
  at.window_columns = at.window_rows + WINDOW * stride;
  at.moments = at.window_columns + WINDOW * stride;
  at.terms = at.moments + capacity * 2 * stride;
  at.biases = at.terms + capacity * 2 * stride;
  at.volumes = at.biases + capacity;
  at.counts = at.volumes + capacity;
  at.labels = at.counts + capacity;
  at.bounds = at.labels + capacity;
  at.pending = at.bounds + capacity;
  at.pending_logs = at.pending + capacity;
  at.distances = at.pending_logs + capacity;
  at.links = at.distances + capacity * WINDOW * spans_of(features);
  at.end = at.links + ((u64)module.link_capacity * 3 + 31) / 32 * 32;
  return at;
}

// Words to copy from one buffer to another.
typedef struct {
  u64 from;
  u64 to;
  u64 words;
} Move;

// An entry of the map field, as prediction takes it.
typedef struct {
  u32 category;
  u32 member;
  float share;  // P(outcome | category), divided by the number of members.
} FieldEntry;

// The class chosen for a row.
typedef struct {
  u32 outcome;
  float probability;
  float truth_probability;
} Prediction;
