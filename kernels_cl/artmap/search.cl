// The search for the category that learns a row: choice, vigilance and match tracking.
#pragma once

#include "artmap/category.cl"

// When the best category fails the vigilance test, many others may too. They are pruned in parallel, by a lower bound
// on their volume that is cheaper than the volume itself. The bound's bits depend on the shape, but no result does.

// A growth is a variance after learning, divided by the least possible variance. None is below 1, so their product
// never underflows, and if it overflows it still gives a lower bound.
typedef struct {
  float of_squares;
  float of_offset;
} GrowthRates;

INLINE GrowthRates growth_rates(const Art* art, u32 count) {
  const Weights weights = weights_of(art, count + 1);
  const float rate = art->module.added_variance_inverse * weights.inverse;
  const GrowthRates rates = {rate, rate * weights.kept};
  return rates;
}

INLINE real growth(GrowthRates rates, real squares, real offset) {
  return fma(offset * offset, (real)rates.of_offset, fma(squares, (real)rates.of_squares, (real)1.0f));
}

// A float's bits, read as an integer, underestimate its log2 by less than 0.09 (Mitchell's approximation). Multiplying
// four growths first incurs that error once. In units of LOG_STEP, 32 bits hold the sum for any number of features.
#define LOG_STEP 0.000676901f  // Just under ln 2 / 1024.
#define rough_log(product) ((whole_bits(product) - 0x3F800000) >> 13)

// slice_logs sums the logs of the growths over one slice of a category's features.
#if SHAPE_CPU
#define SLICE SPAN

INLINE u32 slice_logs(const Art* art, u32 category, GLOBAL const float* row, u32 slice, u32 slices) {
  const GrowthRates rates = growth_rates(art, art->counts[category]);
  GLOBAL const float* means = art->moments + category_at(art, category);
  GLOBAL const float* squares = means + art->stride;
  const u64 end = least((slice + 1) * SLICE, art->stride);
  u64 feature = slice * SLICE;
  whole logs = 0;
#define GROWTH(at) growth(rates, real_at(squares + (at)), real_at(row + (at)) - real_at(means + (at)))
  for (; feature + 4 * LANES <= end; feature += 4 * LANES) {
    logs += rough_log((GROWTH(feature) * GROWTH(feature + LANES)) *
                      (GROWTH(feature + 2 * LANES) * GROWTH(feature + 3 * LANES)));
  }
  real product = 1.0f;
  for (; feature < end; feature += LANES) product *= GROWTH(feature);
#undef GROWTH
  return (u32)lanes_total(to_wide(logs + rough_log(product)));
}
#else
#define SLICE 16

// Slices interleave, so that neighbours read neighbouring words.
INLINE u32 slice_logs(const Art* art, u32 category, GLOBAL const float* row, u32 slice, u32 slices) {
  GLOBAL const Four* moments = (GLOBAL const Four*)(art->moments + category_at(art, category));
  const u32 count = art->counts[category];
  Four x[4], means[4], squares[4];
  UNROLL
  for (u32 i = 0; i < 4; ++i) {
    x[i] = ((GLOBAL const Four*)row)[i * slices + slice];
    means[i] = moments[i * slices + slice];
    squares[i] = moments[(4 + i) * slices + slice];
  }
  issue_loads();
  const GrowthRates rates = growth_rates(art, count);
  u32 logs = 0;
  UNROLL
  for (u32 i = 0; i < 4; ++i) {
    float product = 1.0f;
    UNROLL
    for (u32 f = 0; f < 4; ++f) product *= growth(rates, squares[i].at[f], x[i].at[f] - means[i].at[f]);
    logs += rough_log(product);
  }
  return logs;
}
#endif

// Tightens the bounds of the first `count` categories in art->pending, whose pending_logs must be 0.
INLINE void group_bound_volumes(const Art* art, u32 count, GLOBAL const float* row) {
  const u32 slices = (art->stride + SLICE - 1) / SLICE;
  // This many neighbouring items work on one category.
  const u32 sharing = least(GROUP_SIZE, 1u << (31 - leading_zeros(slices)));
  for (u32 entry = item_index(0) / sharing; entry < count; entry += GROUP_SIZE / sharing) {
    u32 logs = 0;
    for (u32 slice = item_index(0) % sharing; slice < slices; slice += sharing) {
      logs += slice_logs(art, art->pending[entry], row, slice, slices);
    }
    shared_add(art->pending_logs + entry, logs);
  }
  group_sync();
  for (u32 entry = item_index(0); entry < count; entry += GROUP_SIZE) {
    GLOBAL float* bound = art->bounds + art->pending[entry];
    const float after = fma((float)art->pending_logs[entry], LOG_STEP, art->module.bound_start);
    if (after > *bound) *bound = after;
  }
}

typedef struct {
  GLOBAL const float* row;
  GLOBAL float* distances;  // To each category.
  GLOBAL i64* votes;
  u32 outcome;
  bool casts_votes;
} Step;

INLINE real scores_of(const Art* art, const Step* step, u32 first) {
  const real scores = real_at(art->biases + first) - real_at(step->distances + first);
  return (i32)first + lane_numbers() < (i32)art->module.categories ? scores : (real)-INFINITE;
}

// What an item finds among its own categories.
typedef struct {
  Choice choice;
  real top;  // The highest score in each lane,
  whole top_index;
  whole top_label;
  real second;  // and the next.
} Scan;

// Finds the item's best categories among those whose `bounds` are below `ceiling`. It loads `depth` at a time,
// which must be 1 if `lists`.
INLINE Scan own_scan(const Art* art, const Step* step, GLOBAL const float* bounds, float ceiling, u32 depth,
                     bool lists) {
  Scan scan = {{0, 0, 0}, -INFINITE, 0, 0, -INFINITE};
  real best = -INFINITE, agreeing = -INFINITE;
  whole best_index = 0, agreeing_index = 0;
  const u32 pitch = GROUP_SIZE * LANES;
  for (u32 start = item_index(0) * LANES; start < art->module.categories; start += depth * pitch) {
    real biases[SCAN_DEPTH], distances[SCAN_DEPTH], volumes[SCAN_DEPTH];
    whole labels[SCAN_DEPTH];
    UNROLL
    for (u32 d = 0; d < SCAN_DEPTH; ++d) {
      if (d >= depth) continue;
      const u32 first = start + d * pitch < art->module.categories ? start + d * pitch : start;
      biases[d] = real_at(art->biases + first);
      distances[d] = real_at(step->distances + first);
      volumes[d] = real_at(bounds + first);
      labels[d] = whole_at(art->labels + first);
    }
    issue_loads();
    UNROLL
    for (u32 d = 0; d < SCAN_DEPTH; ++d) {
      if (d >= depth) continue;
      const whole index = (i32)(start + d * pitch) + lane_numbers();
      const real score = index < (i32)art->module.categories ? biases[d] - distances[d] : (real)-INFINITE;
      const real within = volumes[d] < ceiling ? score : (real)-INFINITE;
      const real agreed = agree(art, start, labels[d], step->outcome, lists) ? within : (real)-INFINITE;
      best_index = within > best ? index : best_index;
      agreeing_index = agreed > agreeing ? index : agreeing_index;
      best = larger(within, best);
      agreeing = larger(agreed, agreeing);
      scan.top_index = score > scan.top ? index : scan.top_index;
      scan.top_label = score > scan.top ? labels[d] : scan.top_label;
      scan.second = larger(score > scan.top ? scan.top : score, scan.second);
      scan.top = larger(score, scan.top);
    }
  }
  const Choice own = {lanes_best_key(best, best_index), lanes_best_key(agreeing, agreeing_index),
                      ordered_bits(lanes_largest(scan.top))};
  scan.choice = own;
  return scan;
}

// A score this far below the top gives a vote that rounds to 0 at VOTE_SCALE.
#define VOTE_CUTOFF (-25.0f)

INLINE void vote_lanes(const Art* art, const Step* step, real behind, whole indices, whole labels) {
  float each_weight[LANES];
  i32 each_index[LANES], each_label[LANES];
  unpack(real_exp(behind) * VOTE_SCALE, each_weight);
  unpack(indices, each_index);
  unpack(labels, each_label);
  FOR_LANES_WHERE (lane, behind > VOTE_CUTOFF) {
    cast_votes(art, each_index[lane], each_label[lane], each_weight[lane], step->votes);
  }
}

// Adds the votes of the item's categories to the prequential prediction. Often only its best category has any.
INLINE void own_votes(const Art* art, const Step* step, const Scan* scan, float top) {
  if (SHAPE_CPU || lanes_where(scan->second - top > VOTE_CUTOFF)) {
    FOR_OWN (first, art->module.categories) {
      const real behind = scores_of(art, step, first) - top;
      if (lanes_where(behind > VOTE_CUTOFF))
        vote_lanes(art, step, behind, (i32)first + lane_numbers(), whole_at(art->labels + first));
    }
  } else if (lanes_where(scan->top - top > VOTE_CUTOFF)) {
    vote_lanes(art, step, scan->top - top, scan->top_index, scan->top_label);
  }
}

// The state of one row's search. Every item holds the same.
typedef struct {
  u32 attempt;
  u32 category;  // The one being tested,
  u32 count;     // with its rows so far,
  Weights weights;
  float volume;  // and its volume if it learnt this one.
  float ceiling;
  float bounded_down_to;
} Search;

// After the first failed attempt, bounds[j] is a lower bound on the larger of j's volumes before and after learning.
// This lists the categories whose bounds to tighten. First come those that pass match tracking: if all are pruned, the
// search is over. Later come those that score above `rival`, the best that passes, and so could lower the ceiling.
INLINE void list_pending(const Art* art, const Step* step, const Search* search, float rival,
                         LOCAL u32* count) {
  GLOBAL const float* known = search->attempt == 0 ? art->volumes : art->bounds;
  FOR_OWN (first, art->module.categories) {
    const real bounds = real_at(known + first);
    const real scores = scores_of(art, step, first);
    const whole agrees = agree(art, first, whole_at(art->labels + first), step->outcome, tracks_lists(art));
    const whole pending = search->attempt == 0
                              ? agrees && scores > -INFINITE
                              : !agrees && scores >= rival && scores < search->bounded_down_to;
    const whole tried = (i32)first + lane_numbers() == (i32)search->category;
    real_at(art->bounds + first) = tried ? larger(bounds, (real)search->volume) : bounds;
    FOR_LANES_WHERE (lane, pending && !tried && bounds < search->ceiling) {
      const u32 entry = shared_add(count, 1u);
      art->pending[entry] = first + lane;
      art->pending_logs[entry] = 0;
    }
  }
}

// Tries categories from the best score down. `pending_count` is 0 before and after.
INLINE Search group_search(const Art* art, const Step* step, LOCAL Choice* choices, LOCAL i64* sums,
                           LOCAL u32* pending_count) {
  Search search = {0, 0, 0, {0.0f, 0.0f, 0.0f}, 0.0f, art->module.ceiling, INFINITE};
  for (;; ++search.attempt) {
    GLOBAL const float* bounds = search.attempt == 0 ? art->volumes : art->bounds;
    const bool deep = SCAN_DEPTH > 1 && art->module.categories > GROUP_SIZE && !tracks_lists(art);
    const Scan scan = deep ? own_scan(art, step, bounds, search.ceiling, SCAN_DEPTH, false)
                           : own_scan(art, step, bounds, search.ceiling, 1, tracks_lists(art));
    const Choice choice = group_choice(scan.choice, choices);

    // At max_categories the ceiling is lifted, and the row goes to the best that passes match tracking, or else the best.
    const bool fresh = choice.agreeing == 0 && art->module.categories < art->module.max_categories;
    const bool forced = search.ceiling == INFINITE;
    const u64 key = forced && choice.agreeing != 0 ? choice.agreeing : choice.best;
    search.category = fresh ? art->module.categories : key == 0 ? 0 : key_index(key);
    search.count = art->counts[search.category];
    const float present_volume = art->volumes[search.category];
    const Moments moments = first_moments(art, search.category, step->row);
#if !PTX_ARCHITECTURE
    group_sync();  // Orders nothing, but without it Intel's CPU runtime 2026.2 compiles the votes wrongly.
#endif
    if (search.attempt == 0 && step->casts_votes) own_votes(art, step, &scan, from_ordered_bits(choice.top));
    search.weights = weights_of(art, search.count + 1);
    search.volume = group_volume_after(art, search.category, search.weights, step->row, moments, sums);

    const bool passes = choice.agreeing != 0 && search.volume < search.ceiling;
    if (fresh || forced || (passes && choice.agreeing == choice.best)) return search;
    if (passes) search.ceiling = present_volume;
    const float rival = choice.agreeing == 0 ? INFINITE : key_score(choice.agreeing);
    list_pending(art, step, &search, rival, pending_count);
    group_sync();
    group_bound_volumes(art, *pending_count, step->row);
    if (item_index(0) == 0) *pending_count = 0;
    group_sync();
    if (search.attempt != 0) search.bounded_down_to = rival;
    if (choice.agreeing == 0) search.ceiling = INFINITE;
  }
}
