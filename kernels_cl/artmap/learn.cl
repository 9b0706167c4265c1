// Training. It is sequential in rows, but most of its work need not be: a window of rows is scored against
// every category at once, and after each row only the category that learnt it is scored again.
// A distance has the same bits whoever computes it, so windows and kernels do not change the result.
#pragma once

#include "artmap/search.cl"
#include "artmap/transpose.cl"
#if SHAPE_CPU
#include "artmap/window_cpu.cl"
#else
#include "artmap/window_gpu.cl"
#endif

// The 2-D grid: scores the transposed window, which is number `window` of the round.
// Grid:    spans of features by runs of categories, and that once for each module.
// Owner:   an item alone writes the distances of its rows, over its span, to its warp's categories.
// Order:   see BLOCK in layout.cl. The spans are joined by artmap_learn.
KERNEL_OF_GROUP(GROUP_SIZE)
artmap_score_window(GLOBAL float* arena, GLOBAL const Module* modules, u32 features, u32 window) {
  LOCAL_ARRAY WindowScratch scratch;
  const Art art = art_of(arena, modules[group_index(2)], features);
  const u32 count = window * WINDOW < art.module.steps ? art.module.categories : 0;
  const u32 run = (count + group_count(1) * RUN_GRAIN - 1) / (group_count(1) * RUN_GRAIN) * RUN_GRAIN;
  const u32 first = group_index(1) * run;
  group_score_window(&art, group_index(0), first, least(first + run, count), &scratch);
}

// The work of artmap_learn, for one module.
OUTLINED void group_learn(GLOBAL float* arena, GLOBAL Module* module, bool is_first, u32 features,
                          GLOBAL const float* rows, GLOBAL const u32* order, GLOBAL const u32* outcomes,
                          GLOBAL u32* chosen, GLOBAL i64* votes, u32 vote_outcomes, u32 first_pass,
                          u32 last_pass, u32 part_first, u32 part_end, u32 compact, LOCAL Choice* choices,
                          LOCAL i64* sums, LOCAL WindowScratch* scratch, LOCAL u32* links,
                          LOCAL u32* pending_count) {
  if (item_index(0) == 0) *pending_count = 0;
  Art art = art_of(arena, *module, features);
  const u32 spans = spans_of(features);

  u32 pass = first_pass;
  do {
    const u32 first = pass == 0 ? 0 : least((pass - 1) * WINDOW, art.module.steps);
    const u32 end = pass == 0 ? 0 : least(first + part_end, art.module.steps);
    for (u32 span = 0; compact && part_first == 0 && first < end && span < spans; ++span) {
      group_score_window(&art, span, 0, art.module.categories, scratch);
    }
    group_sync();

    for (u32 index = first + part_first; index < end; ++index) {
      const Step step = {art.window_rows + (index - first) * art.stride,
                         window_distances(&art, 0, index - first), votes + (u64)index * vote_outcomes,
                         outcomes[art.module.first_step + index], vote_outcomes != 0 && is_first};
      for (u32 span = 1; span < spans; ++span) {
        GLOBAL const float* part = window_distances(&art, span, index - first);
        FOR_OWN (category, art.module.categories)
          real_at(step.distances + category) += real_at(part + category);
      }

      const Search found = group_search(&art, &step, choices, sums, pending_count);
      // These jobs go to the middle and last items, which are idle if there are few features.
      if (item_index(0) == GROUP_SIZE / 2) store_size(&art, found.category, found.count + 1, found.volume);
      if (item_index(0) == GROUP_SIZE - 1) {
        *links = count_outcome(&art, found.category, found.count, step.outcome);
        chosen[art.module.first_step + index] = found.category;
      }
      group_update(&art, found.category, found.weights, step.row, scratch);
      art.module.links = *links;
      art.module.categories += found.count == 0;
    }

    if (part_end == WINDOW && end < art.module.steps) {
      group_transpose(&art, rows, order + art.module.first_step + end, art.module.steps - end, true,
                      art.window_columns);
    }
    group_sync();
  } while (pass++ < last_pass);

  if (item_index(0) == 0) {
    module->categories = art.module.categories;
    module->links = art.module.links;
  }
}

// Makes passes `first_pass` to `last_pass` of the round. Pass p learns window p - 1, then transposes window p.
// A pass that would take too long is made in parts, each with the window's steps from `part_first` up to `part_end`.
// With `compact` it scores its own windows, and one launch makes the whole round.
// Step s learns rows[order[s]] with outcomes[s], and names its category in chosen[s]. If `vote_outcomes` is
// not 0, the first module adds its prediction for each step to that many zeroed `votes`.
// Grid:    1-D, one group for each module, which the host has given room for a new category at every step.
// Owner:   a group alone uses its module's arrays.
// Order:   only distances are sums of floats.
// Repeats: the same bits for any shape, group size, kernel and round.
KERNEL_OF_GROUP(GROUP_SIZE)
artmap_learn(GLOBAL float* arena, GLOBAL Module* modules, u32 features, GLOBAL const float* RESTRICT rows,
             GLOBAL const u32* RESTRICT order, GLOBAL const u32* RESTRICT outcomes,
             GLOBAL u32* RESTRICT chosen, GLOBAL i64* RESTRICT votes, u32 vote_outcomes, u32 first_pass,
             u32 last_pass, u32 part_first, u32 part_end, u32 compact) {
  LOCAL_ARRAY Choice choices[GROUP_REDUCE_SCRATCH];
  LOCAL_ARRAY i64 sums[GROUP_REDUCE_SCRATCH];
  LOCAL_ARRAY WindowScratch scratch;
  LOCAL_ARRAY u32 links;
  LOCAL_ARRAY u32 pending_count;
  group_learn(arena, modules + group_index(0), group_index(0) == 0, features, rows, order, outcomes, chosen,
              votes, vote_outcomes, first_pass, last_pass, part_first, part_end, compact, choices, sums,
              &scratch, &links, &pending_count);
}

// Turns the votes of each step of the round into a prediction, from step `first_step` of the first module.
// Grid:    1-D, one group for each step.
KERNEL_OF_GROUP(GROUP_SIZE)
artmap_tally(GLOBAL const i64* all_votes, u32 outcome_count, GLOBAL const u32* outcomes, u32 first_step,
             GLOBAL Prediction* predictions) {
  LOCAL_ARRAY Choice choices[GROUP_REDUCE_SCRATCH];
  LOCAL_ARRAY i64 sums[GROUP_REDUCE_SCRATCH];
  GLOBAL const i64* votes = all_votes + (u64)group_index(0) * outcome_count;
  Choice own = {0, 0, 0};
  i64 total = 0;
  for (u32 outcome = item_index(0); outcome < outcome_count; outcome += GROUP_SIZE) {
    if (votes[outcome] == 0) continue;
    const u64 key = key_of((float)votes[outcome], outcome);
    own.best = key > own.best ? key : own.best;
    total += votes[outcome];
  }
  const u64 best = group_choice(own, choices).best;
  total = group_sum(total, sums);
  if (item_index(0) == 0) {
    const u32 step = first_step + group_index(0);
    Prediction prediction = {key_index(best), 0.0f, 0.0f};
    if (total != 0) {
      prediction.probability = exact_divide(key_score(best), (float)total);
      prediction.truth_probability = exact_divide((float)votes[outcomes[step]], (float)total);
    }
    predictions[step] = prediction;
  }
}
