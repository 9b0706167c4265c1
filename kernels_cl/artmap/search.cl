// The search for the category that learns a row: choice, vigilance and match tracking.
#pragma once

#include "artmap/map_field.cl"
#include "artmap/screen.cl"

// Where a wait for memory is long, an item asks for this many categories at a time.
#define SCAN_DEPTH (SHUFFLE_WIDTH ? 8 : 1)

typedef struct {
  GLOBAL const float* row;
  GLOBAL float* distances;  // To each category.
  GLOBAL i64* votes;
  u32 outcome;
  bool watched;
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

// The choice is among the categories whose `bounds` are below `ceiling`. An item asks for `depth` at a time,
// which is 1 if `lists`.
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
                      rank_of(lanes_largest(scan.top))};
  scan.choice = own;
  return scan;
}

// Less than this behind the top score is no vote at VOTE_SCALE.
#define FAINTEST_VOTE (-25.0f)

INLINE void vote_lanes(const Art* art, const Step* step, real behind, whole indices, whole labels) {
  float each_weight[LANES];
  i32 each_index[LANES], each_label[LANES];
  unpack(real_exp(behind) * VOTE_SCALE, each_weight);
  unpack(indices, each_index);
  unpack(labels, each_label);
  FOR_LANES_WHERE (lane, behind > FAINTEST_VOTE) {
    cast_votes(art, each_index[lane], each_label[lane], each_weight[lane], step->votes);
  }
}

// What the model would predict for the row, as votes for each outcome. An item often has only one that counts.
INLINE void own_votes(const Art* art, const Step* step, const Scan* scan, float top) {
  if (SHAPE_CPU || lanes_where(scan->second - top > FAINTEST_VOTE)) {
    FOR_OWN (first, art->module.categories) {
      const real behind = scores_of(art, step, first) - top;
      if (lanes_where(behind > FAINTEST_VOTE))
        vote_lanes(art, step, behind, (i32)first + lane_numbers(), whole_at(art->labels + first));
    }
  } else if (lanes_where(scan->top - top > FAINTEST_VOTE)) {
    vote_lanes(art, step, scan->top - top, scan->top_index, scan->top_label);
  }
}

// The state of one row's search. Every item holds the same.
typedef struct {
  u32 turn;
  u32 category;  // The one on trial,
  u32 count;     // with its rows so far,
  Weights weights;
  float volume;  // and its volume if it learnt this one.
  float ceiling;
  float screened_down_to;
} Search;

// From the first failed trial on, bounds[j] is a lower bound on the larger of j's volumes, before and after.
// This lists those to screen: first all that could win, for if none is left the search is over; later those
// that could lower the ceiling ahead of `rival`, the best that could win.
INLINE void list_due(const Art* art, const Step* step, const Search* search, float rival, LOCAL u32* count) {
  GLOBAL const float* known = search->turn == 0 ? art->volumes : art->bounds;
  FOR_OWN (first, art->module.categories) {
    const real bounds = real_at(known + first);
    const real scores = scores_of(art, step, first);
    const whole agrees = agree(art, first, whole_at(art->labels + first), step->outcome, tracks_lists(art));
    const whole due = search->turn == 0 ? agrees && scores > -INFINITE
                                        : !agrees && scores >= rival && scores < search->screened_down_to;
    const whole tried = (i32)first + lane_numbers() == (i32)search->category;
    real_at(art->bounds + first) = tried ? larger(bounds, (real)search->volume) : bounds;
    FOR_LANES_WHERE (lane, due && !tried && bounds < search->ceiling) {
      const u32 entry = shared_add(count, 1u);
      art->due[entry] = first + lane;
      art->due_logs[entry] = 0;
    }
  }
}

// Tries categories from the best score down. `due_count` is 0 before and after.
INLINE Search group_search(const Art* art, const Step* step, LOCAL Choice* choices, LOCAL i64* sums,
                           LOCAL u32* due_count) {
  Search search = {0, 0, 0, {0.0f, 0.0f, 0.0f}, 0.0f, art->module.ceiling, INFINITE};
  for (;; ++search.turn) {
    GLOBAL const float* bounds = search.turn == 0 ? art->volumes : art->bounds;
    const bool deep = SCAN_DEPTH > 1 && art->module.categories > GROUP_SIZE && !tracks_lists(art);
    const Scan scan = deep ? own_scan(art, step, bounds, search.ceiling, SCAN_DEPTH, false)
                           : own_scan(art, step, bounds, search.ceiling, 1, tracks_lists(art));
    const Choice choice = group_choice(scan.choice, choices);

    // A full module lifts the ceiling, and takes the best that agrees or else the best of all.
    const bool fresh = choice.agreeing == 0 && art->module.categories < art->module.max_categories;
    const bool forced = search.ceiling == INFINITE;
    const u64 key = forced && choice.agreeing != 0 ? choice.agreeing : choice.best;
    search.category = fresh ? art->module.categories : key == 0 ? 0 : key_index(key);
    search.count = art->counts[search.category];
    const float present_volume = art->volumes[search.category];
    const Moments moments = first_moments(art, search.category, step->row);
#if !SHUFFLE_WIDTH
    group_meet();  // Orders nothing, but without it Intel's CPU runtime 2026.2 compiles the votes wrongly.
#endif
    if (search.turn == 0 && step->watched) own_votes(art, step, &scan, score_of_rank(choice.top));
    search.weights = weights_of(art, search.count + 1);
    search.volume = group_volume_after(art, search.category, search.weights, step->row, moments, sums);

    const bool passes = choice.agreeing != 0 && search.volume < search.ceiling;
    if (fresh || forced || (passes && choice.agreeing == choice.best)) return search;
    if (passes) search.ceiling = present_volume;
    const float rival = choice.agreeing == 0 ? INFINITE : key_score(choice.agreeing);
    list_due(art, step, &search, rival, due_count);
    group_meet();
    group_screen(art, *due_count, step->row);
    if (item_index(0) == 0) *due_count = 0;
    group_meet();
    if (search.turn != 0) search.screened_down_to = rival;
    if (choice.agreeing == 0) search.ceiling = INFINITE;
  }
}
