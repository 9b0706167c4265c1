// Bayesian ARTMAP. The build defines GROUP_SIZE, TILE_GROUP, TILE_ROWS and TILE_CATEGORIES.
#include "artmap/learn.cl"
#include "artmap/predict.cl"

// Copies the modules' arrays into a larger arena. Grid: moves by parts of each.
KERNEL_OF_GROUP(GROUP_SIZE)
artmap_move(GLOBAL const Move* moves, GLOBAL const u32* RESTRICT from, GLOBAL u32* RESTRICT to) {
  const Move move = moves[group_index(0)];
  const u64 part = (move.words + group_count(1) - 1) / group_count(1);
  const u64 end = (group_index(1) + 1) * part < move.words ? (group_index(1) + 1) * part : move.words;
  for (u64 i = group_index(1) * part + item_index(0); i < end; i += GROUP_SIZE)
    to[move.to + i] = from[move.from + i];
}

// Recomputes the terms, volumes and biases of uploaded categories from their counts and moments.
// Grid:    categories by modules.
KERNEL_OF_GROUP(GROUP_SIZE) artmap_derive(GLOBAL float* arena, GLOBAL const Module* modules, u32 features) {
  LOCAL_ARRAY i64 sums[GROUP_REDUCE_SCRATCH];
  const Art art = art_of(arena, modules[group_index(1)], features);
  const u32 category = group_index(0);
  const bool in_use = category < art.module.categories;
  const u32 count = in_use ? art.counts[category] : 1;
  const Weights weights = weights_of(&art, count);
  wide logs = 0;
  FOR_OWN (feature, in_use ? features : 0) {
    GLOBAL const float* moments = art.moments + category_at(&art, category) + feature;
    store_terms(&art, category, feature, real_at(moments), real_at(moments + art.stride), weights);
    logs += log_variances(&art, feature, real_at(moments + art.stride), weights);
  }
  const float volume = volume_of(group_sum(lanes_total(logs), sums));
  if (in_use && item_index(0) == 0) store_size(&art, category, count, volume);
}
