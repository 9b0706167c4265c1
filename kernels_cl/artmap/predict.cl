// Prediction. One module holds the categories of all members. Arrays over rows are cut into windows, with
// the rows of a window side by side, and there are whole tiles of TILE_ROWS rows.
#pragma once

#include "artmap/transpose.cl"
#if SHAPE_CPU
#include "artmap/window_cpu.cl"
#else
#include "artmap/score_tile.cl"
#endif

// Grid:    1-D, one group for each window.
KERNEL_OF_GROUP(GROUP_SIZE)
artmap_transpose(GLOBAL float* arena, Module module, u32 features, GLOBAL const float* RESTRICT rows,
                 u32 row_count, GLOBAL float* RESTRICT all_columns, GLOBAL u32* not_finite) {
  const Art art = art_of(arena, module, features);
  const u32 first = least(group_index(0) * WINDOW, row_count - 1);
  GLOBAL float* columns = all_columns + (u64)group_index(0) * art.stride * WINDOW;
  FOR_OWN (index, (art.stride - features) * WINDOW) real_at(columns + features * WINDOW + index) = 0.0f;
  if (!group_transpose(&art, rows + (u64)first * features, not_finite, row_count - first, false, columns)) {
    atomic_or_u32(not_finite, 1u);
  }
}

// The 3-D grid. `distances` is [windows][spans][categories][WINDOW].
// Grid:    spans of features by tiles of categories by tiles of rows.
// Order:   see BLOCK in layout.cl. The spans are joined by artmap_softmax.
KERNEL_OF_GROUP(TILE_GROUP)
artmap_score_rows(GLOBAL float* arena, Module module, u32 features, GLOBAL const float* RESTRICT all_columns,
                  GLOBAL float* RESTRICT all_distances) {
  const Art art = art_of(arena, module, features);
  const u32 span = group_index(0);
  const u32 first = group_index(1) * TILE_CATEGORIES;
  const u64 window = group_index(2) * (TILE_ROWS / WINDOW);
  const u64 span_pitch = (u64)module.categories * WINDOW;
  GLOBAL const float* columns = all_columns + window * art.stride * WINDOW;
  GLOBAL float* distances = all_distances + (window * group_count(0) + span) * span_pitch;
#if SHAPE_CPU
  const u32 end = least(first + TILE_CATEGORIES, module.categories);
  for (u32 category = first; category < end; category += TOGETHER) {
    real totals[SUMS];
    span_distances(&art, columns, category, TOGETHER, span, totals);
    UNROLL
    for (u32 i = 0; i < SUMS; ++i) {
      if (category + i / ROW_VECTORS >= end) continue;
      real_at(distances + (u64)category * WINDOW + i * LANES) = totals[i];
    }
  }
#else
  LOCAL_ARRAY Tile tiles[TILE_BUFFERS];
  group_score_tile(&art, columns, span, first, distances, group_count(0) * span_pitch, tiles);
#endif
}

// Softmax: replaces the first span of `distances` by exp(score - the member's top score), and inverts their sum.
// Member m has the categories from starts[m]. `inverse_totals` is [windows][members][WINDOW].
// Grid:    windows by members. The warps share the categories.
// Order:   the spans in turn; the weights as whole numbers.
KERNEL_OF_GROUP(GROUP_SIZE)
artmap_softmax(GLOBAL const float* RESTRICT arena, Module module, u32 features,
               GLOBAL const u32* RESTRICT starts, GLOBAL float* RESTRICT distances,
               GLOBAL float* RESTRICT inverse_totals) {
  LOCAL_ARRAY real tops[GROUP_SIZE];
  LOCAL_ARRAY wide totals[GROUP_SIZE];
  const u32 first = starts[group_index(1)] + warp_index();
  const u32 end = starts[group_index(1) + 1];
  const u64 span_pitch = (u64)module.categories * WINDOW;
  const u32 spans = spans_of(features);
  GLOBAL const float* biases = arena + sections_of(module, features).biases;
  // A GPU loads this many at a time, to hide the latency.
  const u32 depth = SHAPE_CPU ? 1 : 4;
  const float cutoff = -40.0f;  // Smaller weights count as 0, so that none becomes denormal.
  const float scale = 1073741824.0f;

  UNROLL
  for (u32 vector = 0; vector < ROW_VECTORS; ++vector) {
    const u32 row = vector * LANES + index_in_warp();
    GLOBAL float* values = distances + group_index(0) * spans * span_pitch + row;
    for (u32 span = 1; span < spans; ++span) {
      for (u64 j = first; j < end; j += WARPS)
        real_at(values + j * WINDOW) += real_at(values + span * span_pitch + j * WINDOW);
    }
    real top = -INFINITE;
    UNROLL_LOADS(8)
    for (u64 j = first; j < end; j += WARPS) top = larger(biases[j] - real_at(values + j * WINDOW), top);
    tops[item_index(0)] = top;
    group_sync();
    for (u32 warp = 0; warp < WARPS; ++warp) top = larger(tops[warp * WARP_ITEMS + index_in_warp()], top);

    wide total = 0;
    for (u32 start = first; start < end; start += depth * WARPS) {
      real behind[4];
      UNROLL
      for (u32 d = 0; d < depth; ++d) {
        const u64 j = start + d * WARPS < end ? start + d * WARPS : start;
        behind[d] = biases[j] - real_at(values + j * WINDOW) - top;
      }
      UNROLL
      for (u32 d = 0; d < depth; ++d) {
        if (start + d * WARPS >= end) continue;
        real weight = 0.0f;
        if (lanes_where(behind[d] > cutoff)) {
          weight = behind[d] > cutoff ? real_exp(behind[d]) : weight;
          total += to_wide(to_whole(fma(weight, (real)scale, (real)0.5f)));
        }
        real_at(values + (u64)(start + d * WARPS) * WINDOW) = weight;
      }
    }
    totals[item_index(0)] = total;
    group_sync();
    if (warp_index() == 0) {
      for (u32 warp = 1; warp < WARPS; ++warp) total += totals[warp * WARP_ITEMS + index_in_warp()];
      real_at(inverse_totals + ((u64)group_index(0) * group_count(1) + group_index(1)) * WINDOW + row) =
          exact_divide((real)scale, to_real(total));
    }
  }
}

// The kernels below have an item along axis 0 for each LANES of `row_count` rows.
// Each row has a lane to itself, so its sums run in turn and are the same in every shape.
#define own_row() (global_index(0) * LANES)

// The item's rows in an array of `length` values for each row; the values are WINDOW apart.
INLINE u64 own_start(u64 length) {
  return own_row() / WINDOW * length * WINDOW + own_row() % WINDOW;
}

// P(outcome | row), from the outcome's map field entries, which start at starts[outcome].
// Axis 1 runs over stretches of `stretch` outcomes. A launch takes the entries from `first_entry` up to `end_entry`,
// and leaves an unfinished sum for the next.
KERNEL_OF_GROUP(GROUP_SIZE)
artmap_posterior(GLOBAL const float* RESTRICT all_weights, u64 weights_length,
                 GLOBAL const float* RESTRICT all_inverse_totals, u32 members, u32 row_count,
                 GLOBAL const u32* RESTRICT starts, GLOBAL const FieldEntry* RESTRICT entries, u32 outcomes,
                 u32 stretch, u32 first_entry, u32 end_entry, GLOBAL float* RESTRICT probabilities) {
  if (own_row() >= row_count) return;
  GLOBAL const float* weights = all_weights + own_start(weights_length);
  GLOBAL const float* inverse_totals = all_inverse_totals + own_start(members);
  const u32 first = group_index(1) * stretch;
  for (u32 outcome = first; outcome < least(first + stretch, outcomes); ++outcome) {
    GLOBAL float* to = probabilities + own_start(outcomes) + (u64)outcome * WINDOW;
    const u32 start = starts[outcome], end = starts[outcome + 1];
    const bool begun = start < first_entry;
    if (begun ? end <= first_entry : start >= end_entry) continue;
    real sum = 0.0f;
    if (begun) sum = real_at(to);
    for (u32 index = begun ? first_entry : start; index < least(end, end_entry); ++index) {
      const FieldEntry entry = entries[index];
      sum = fma(real_at(weights + (u64)entry.category * WINDOW),
                entry.share * real_at(inverse_totals + entry.member * WINDOW), sum);
    }
    if (end <= end_entry) sum = sum < 1e-20f ? (real)0.0f : sum < 1.0f ? sum : (real)1.0f;
    real_at(to) = sum;
  }
}

// Takes the likeliest class or, if `with_costs`, the one of least expected cost. Ties go to the lower index.
// `truths` and `predictions` hold these rows from `first_row` on. A truth is NO_INDEX if unknown.
// With costs, a launch tries the classes from `first_class` up to `end_class`. Until the last launch, a prediction
// holds the best class so far, with minus its cost in place of the probability.
KERNEL_OF_GROUP(GROUP_SIZE)
artmap_classify(GLOBAL const float* RESTRICT all_probabilities, u32 classes, u32 row_count,
                GLOBAL const float* RESTRICT costs, u32 with_costs, u32 first_class, u32 end_class,
                u64 first_row, GLOBAL const u32* RESTRICT truths, GLOBAL Prediction* RESTRICT predictions) {
  if (own_row() >= row_count) return;
  GLOBAL const float* probabilities = all_probabilities + own_start(classes);
  real best = -INFINITE;
  whole best_class = 0;
  if (with_costs) {
    for (u32 predicted = first_class; predicted < end_class; ++predicted) {
      real cost = 1e-30f;  // Never denormal.
      for (u64 truth = 0; truth < classes; ++truth) {
        cost = fma(real_at(probabilities + truth * WINDOW), (real)costs[truth * classes + predicted], cost);
      }
      best_class = -cost > best ? (whole)(i32)predicted : best_class;
      best = larger(-cost, best);
    }
  } else {
    UNROLL_LOADS(8)
    for (u32 predicted = 0; predicted < classes; ++predicted) {
      const real probability = real_at(probabilities + (u64)predicted * WINDOW);
      best_class = probability > best ? (whole)(i32)predicted : best_class;
      best = larger(probability, best);
    }
  }

  i32 each[LANES];
  float best_values[LANES];
  unpack(best_class, each);
  unpack(best, best_values);
  for (u32 lane = 0; lane < LANES && own_row() + lane < row_count; ++lane) {
    const u64 row = first_row + own_row() + lane;
    Prediction prediction = {(u32)each[lane], best_values[lane], 0.0f};
    if (first_class != 0 && !(prediction.probability > predictions[row].probability))
      prediction = predictions[row];
    if (end_class == classes) {
      prediction.probability = probabilities[(u64)prediction.outcome * WINDOW + lane];
      if (truths[row] < classes)
        prediction.truth_probability = probabilities[(u64)truths[row] * WINDOW + lane];
    }
    predictions[row] = prediction;
  }
}

// The mean and the standard deviation of the mixture of ARTb's categories. Axis 1 runs over the targets.
// `gaussians` is [targets][outcomes][2], a mean and a variance; `results` is [windows][targets][2][WINDOW].
KERNEL_OF_GROUP(GROUP_SIZE)
artmap_regress(GLOBAL const float* RESTRICT all_probabilities, u32 outcomes, u32 row_count,
               GLOBAL const float* RESTRICT all_gaussians, GLOBAL float* RESTRICT results) {
  if (own_row() >= row_count) return;
  GLOBAL const float* probabilities = all_probabilities + own_start(outcomes);
  GLOBAL const float* gaussians = all_gaussians + (u64)group_index(1) * outcomes * 2;
  real sum = 0.0f;
  for (u64 k = 0; k < outcomes; ++k)
    sum = fma(real_at(probabilities + k * WINDOW), (real)gaussians[2 * k], sum);
  const real mean = flush_tiny(sum, (real)0.0f);
  real variance = 0.0f;
  for (u64 k = 0; k < outcomes; ++k) {
    const real offset = gaussians[2 * k] - mean;
    variance =
        fma(real_at(probabilities + k * WINDOW), fma(offset, offset, (real)gaussians[2 * k + 1]), variance);
  }
  GLOBAL float* to = results + own_start(2 * group_count(1)) + group_index(1) * 2 * WINDOW;
  real_at(to) = mean;
  real_at(to + WINDOW) = exact_sqrt(variance);
}
