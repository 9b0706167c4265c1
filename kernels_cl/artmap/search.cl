// The search for the category that learns a row: choice, vigilance and match tracking.
#pragma once

#include "artmap/map_field.cl"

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

// Among the categories whose `bounds` are below `ceiling`.
INLINE Choice group_choose(const Art* art, const Step* step, GLOBAL const float* bounds, float ceiling,
                           LOCAL Choice* scratch) {
  real top = -INFINITE, best = -INFINITE, agreeing = -INFINITE;
  whole best_index = 0, agreeing_index = 0;
  const u32 pitch = GROUP_SIZE * LANES;
  for (u32 start = item_index(0) * LANES; start < art->module.categories; start += SCAN_DEPTH * pitch) {
    real scores[SCAN_DEPTH], volumes[SCAN_DEPTH];
    whole labels[SCAN_DEPTH];
    u32 firsts[SCAN_DEPTH];
    UNROLL
    for (u32 d = 0; d < SCAN_DEPTH; ++d) {
      // Past the end, a category is taken twice, which changes nothing.
      firsts[d] = start + d * pitch < art->module.categories ? start + d * pitch : start;
      scores[d] = scores_of(art, step, firsts[d]);
      volumes[d] = real_at(bounds + firsts[d]);
      labels[d] = whole_at(art->labels + firsts[d]);
    }
    UNROLL
    for (u32 d = 0; d < SCAN_DEPTH; ++d) {
      const whole index = (i32)firsts[d] + lane_numbers();
      const real within = volumes[d] < ceiling ? scores[d] : (real)-INFINITE;
      const real agreed = agree(art, firsts[d], labels[d], step->outcome) ? within : (real)-INFINITE;
      best_index = within > best ? index : best_index;
      agreeing_index = agreed > agreeing ? index : agreeing_index;
      top = larger(scores[d], top);
      best = larger(within, best);
      agreeing = larger(agreed, agreeing);
    }
  }
  const Choice own = {lanes_best_key(best, best_index), lanes_best_key(agreeing, agreeing_index),
                      lanes_largest(top)};
  return group_choice(own, scratch);
}

// What the model would predict for the row, as votes for each outcome.
INLINE void group_vote(const Art* art, const Step* step, float top) {
  const float faintest = -25.0f;  // Less is no vote at VOTE_SCALE.
  FOR_OWN (first, art->module.categories) {
    const real behind = scores_of(art, step, first) - top;
    if (!lanes_where(behind > faintest)) continue;
    float weights[LANES];
    unpack(real_exp(behind) * VOTE_SCALE, weights);
    FOR_LANES_WHERE (lane, behind > faintest) cast_votes(art, first + lane, weights[lane], step->votes);
  }
}

// The state of one row's search. Every item holds the same.
typedef struct {
  u32 turn;
  u32 category;  // The one on trial,
  u32 count;     // with its rows so far,
  float volume;  // and its volume if it learnt this one.
  float ceiling;
  float screened_down_to;
} Search;

// After a failed trial, rules out many categories at once, so that few more need one. bounds[j] becomes a
// lower bound on the larger of j's volumes, before and after. The first turn takes those that could win; if
// none is left, the search is over. Later ones take those that could lower the ceiling ahead of `rival`.
INLINE void group_screen(const Art* art, const Step* step, Search* search, float rival) {
  GLOBAL const float* known = search->turn == 0 ? art->volumes : art->bounds;
  FOR_OWN (first, art->module.categories) {
    const real scores = scores_of(art, step, first);
    const whole agrees = agree(art, first, whole_at(art->labels + first), step->outcome);
    const whole due = search->turn == 0 ? agrees && scores > -INFINITE
                                        : !agrees && scores >= rival && scores < search->screened_down_to;
    const whole tried = (i32)first + lane_numbers() == (i32)search->category;
    const real bounds = real_at(known + first);
    real_at(art->bounds + first) = tried ? larger(bounds, (real)search->volume) : bounds;
    FOR_LANES_WHERE (lane, due && !tried && bounds < search->ceiling) {
      const float after = bound_volume_after(art, first + lane, step->row);
      if (after > art->bounds[first + lane]) art->bounds[first + lane] = after;
    }
  }
  if (search->turn != 0) search->screened_down_to = rival;
}

// Tries categories from the best score down. Each turn has the same barriers, whatever it finds.
INLINE Search group_search(const Art* art, const Step* step, LOCAL Choice* choices, LOCAL i64* sums) {
  Search search = {0, 0, 0, 0.0f, art->module.ceiling, INFINITE};
  bool found;
  do {
    const Choice choice =
        group_choose(art, step, search.turn == 0 ? art->volumes : art->bounds, search.ceiling, choices);
    if (search.turn == 0 && step->watched) group_vote(art, step, choice.top);

    // A full module lifts the ceiling, and takes the best that agrees or else the best of all.
    const bool fresh = choice.agreeing == 0 && art->module.categories < art->module.max_categories;
    const bool forced = search.ceiling == INFINITE;
    const u64 key = forced && choice.agreeing != 0 ? choice.agreeing : choice.best;
    search.category = fresh ? art->module.categories : key == 0 ? 0 : key_index(key);
    search.count = art->counts[search.category];
    const float present_volume = art->volumes[search.category];
    search.volume = group_volume_after(art, search.category, search.count, step->row, sums);

    const bool passes = choice.agreeing != 0 && search.volume < search.ceiling;
    found = fresh || forced || (passes && choice.agreeing == choice.best);
    if (!found) {
      if (passes) search.ceiling = present_volume;
      group_screen(art, step, &search, choice.agreeing == 0 ? INFINITE : key_score(choice.agreeing));
      if (choice.agreeing == 0) search.ceiling = INFINITE;
    }
    ++search.turn;
  } while (!found);
  return search;
}
