// The search for the category that learns a row: choice, vigilance and match tracking.
#pragma once

#include "artmap/map_field.cl"
#include "artmap/screen.cl"

// A GPU asks for this many categories at a time, to hide the wait.
#define SCAN_DEPTH (SHAPE_CPU ? 1 : 4)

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

// Past the end, an item takes its first category again.
INLINE u32 scanned(const Art* art, u32 start, u32 depth) {
  const u32 first = start + depth * GROUP_SIZE * LANES;
  return first < art->module.categories ? first : start;
}

#define FOR_SCANS(start, art)                                               \
  for (u32 start = item_index(0) * LANES; start < (art)->module.categories; \
       start += SCAN_DEPTH * GROUP_SIZE * LANES)

// Among the item's categories whose `bounds` are below `ceiling`.
INLINE Choice own_choice(const Art* art, const Step* step, GLOBAL const float* bounds, float ceiling) {
  real top = -INFINITE, best = -INFINITE, agreeing = -INFINITE;
  whole best_index = 0, agreeing_index = 0;
  FOR_SCANS (start, art) {
    real scores[SCAN_DEPTH], volumes[SCAN_DEPTH];
    whole labels[SCAN_DEPTH];
    UNROLL
    for (u32 d = 0; d < SCAN_DEPTH; ++d) {
      scores[d] = scores_of(art, step, scanned(art, start, d));
      volumes[d] = real_at(bounds + scanned(art, start, d));
      labels[d] = whole_at(art->labels + scanned(art, start, d));
    }
    UNROLL
    for (u32 d = 0; d < SCAN_DEPTH; ++d) {
      const whole index = (i32)scanned(art, start, d) + lane_numbers();
      const real within = volumes[d] < ceiling ? scores[d] : (real)-INFINITE;
      const real agreed =
          agree(art, scanned(art, start, d), labels[d], step->outcome) ? within : (real)-INFINITE;
      best_index = within > best ? index : best_index;
      agreeing_index = agreed > agreeing ? index : agreeing_index;
      top = larger(scores[d], top);
      best = larger(within, best);
      agreeing = larger(agreed, agreeing);
    }
  }
  const Choice own = {lanes_best_key(best, best_index), lanes_best_key(agreeing, agreeing_index),
                      rank_of(lanes_largest(top))};
  return own;
}

// What the model would predict for the row, as votes for each outcome.
INLINE void own_votes(const Art* art, const Step* step, float own_top, float top) {
  const float faintest = -25.0f;  // Less is no vote at VOTE_SCALE.
  if (!(own_top - top > faintest)) return;
  FOR_SCANS (start, art) {
    u32 heard = 0;
    UNROLL
    for (u32 d = 0; d < SCAN_DEPTH; ++d) {
      const u32 first = scanned(art, start, d);
      if (d == 0 || first != start)
        heard |= (lanes_where(scores_of(art, step, first) - top > faintest) != 0) << d;
    }
    FOR_BITS (d, heard) {
      const u32 first = start + d * GROUP_SIZE * LANES;
      const real behind = scores_of(art, step, first) - top;
      float weights[LANES];
      unpack(real_exp(behind) * VOTE_SCALE, weights);
      FOR_BITS (lane, lanes_where(behind > faintest))
        cast_votes(art, first + lane, weights[lane], step->votes);
    }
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
    const real scores = scores_of(art, step, first);
    const whole agrees = agree(art, first, whole_at(art->labels + first), step->outcome);
    const whole due = search->turn == 0 ? agrees && scores > -INFINITE
                                        : !agrees && scores >= rival && scores < search->screened_down_to;
    const whole tried = (i32)first + lane_numbers() == (i32)search->category;
    const real bounds = real_at(known + first);
    real_at(art->bounds + first) = tried ? larger(bounds, (real)search->volume) : bounds;
    FOR_BITS (lane, lanes_where(due && !tried && bounds < search->ceiling)) {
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
    const Choice own = own_choice(art, step, search.turn == 0 ? art->volumes : art->bounds, search.ceiling);
    const Choice choice = group_choice(own, choices);

    // A full module lifts the ceiling, and takes the best that agrees or else the best of all.
    const bool fresh = choice.agreeing == 0 && art->module.categories < art->module.max_categories;
    const bool forced = search.ceiling == INFINITE;
    const u64 key = forced && choice.agreeing != 0 ? choice.agreeing : choice.best;
    search.category = fresh ? art->module.categories : key == 0 ? 0 : key_index(key);
    search.count = art->counts[search.category];
    const float present_volume = art->volumes[search.category];
    if (search.turn == 0 && step->watched)
      own_votes(art, step, score_of_rank(own.top), score_of_rank(choice.top));
    search.weights = weights_of(art, search.count + 1);
    search.volume = group_volume_after(art, search.category, search.weights, step->row, sums);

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
