#include "lib/workloads/topics/device/kernels.hpp"

#include <algorithm>

#include "lib/compute/primitives/programs.hpp"

namespace equirun::topics {

Idle::Idle(Device& device, const Variant& variant) {
  const Geometry geometry(variant.options);
  const std::size_t bytes = geometry.sum_row_bytes() + Kernels::score_counters * sizeof(std::int64_t);
  tasks = device.upload<Task>(std::vector<Task>(Schedule(geometry, variant.tuning).tasks_per_group));
  // An ordinary positive number as floats and as doubles.
  input = device.upload<std::byte>(std::vector(geometry.row_bytes(), std::byte{0x3F}));
  output = device.upload<std::byte>(std::vector<std::byte>(bytes));
  inputs.assign(variant.parting.pointers, input);
  outputs.assign(variant.parting.pointers, output);
}

Kernels::Kernels(Device& device, const Variant& variant, float to_fixed)
    : geometry_(variant.options),
      tuning_(variant.tuning),
      pointers_(variant.parting.pointers),
      slices_(geometry_.slices(tuning_.target.shape)),
      compute_units_(std::max(primitives::info_in_use(device).compute_units, 1U)),
      to_fixed_(to_fixed),
      program_(device.build(variant.source())),
      score_(kernel<decltype(score_)>("topic_score")),
      settle_(kernel<decltype(settle_)>("topic_settle")),
      invert_(kernel<decltype(invert_)>("topic_invert")) {
  device.warm_up([&] {
    Idle idle(device, variant);
    Buffer<std::byte> row = device.allocate<std::byte>(geometry_.row_bytes());
    score_.launch(grid_of(1), idle.tasks, 0, 1, {}, idle.input, idle.inputs, idle.input, idle.input,
                  Out<std::int64_t>(idle.output.view().region()), 1);
    settle_.launch(grid_of(1), idle.output, 0, 1, 0, {}, {}, row, {}, idle.input, 1);
    invert_.launch(grid_of(1), idle.output, idle.input, row, {}, 1, 1);
  });
}

Grid Kernels::grid_of(std::size_t items) const {
  return {.groups = {divide_up(items, tuning_.group_size)}, .group_size = {tuning_.group_size}};
}

Grid Kernels::walk_grid(const Stint& stint, std::size_t most_runs) const {
  const std::size_t runs_per_core = std::min(most_runs, tuning_.runs_per_core);
  return grid_of(tuning_.cpu_shape() ? std::min<std::size_t>(stint.count, runs_per_core * compute_units_)
                                     : stint.count * slices_);
}

Work Kernels::walk_work(const Stint& stint, std::size_t task_rows, std::size_t pair_rows,
                        std::size_t flops_per_topic) const {
  const std::size_t pairs = stint.pairs;
  return {pairs * sizeof(Entry) + (stint.count * task_rows + pairs * pair_rows) * geometry_.row_bytes(),
          pairs * geometry_.columns() * flops_per_topic};
}

void Kernels::topic_score(const Side& side, Rows documents, Parts words, Rows inverse_totals, Rows alpha,
                          Out<std::int64_t> scores, float score_to_fixed) const {
  for (const Stint& stint : side.stints) {
    score_
        .launch(walk_grid(stint), side.tasks, stint.first, stint.count, side.entries, documents, words,
                inverse_totals, alpha, scores, score_to_fixed)
        .counts_as(walk_work(stint, 1, 0, 2));
  }
}

void Kernels::topic_settle(const Settling& settling) const {
  const std::size_t count = settling.sums.size() / geometry_.sum_row_bytes();
  // Each run ends in atomics on the same totals, so there are only as many as fill the device.
  const std::size_t runs = divide_up(compute_units_ * (tuning_.cpu_shape() ? 8 : 256), slices_);
  const std::size_t run = std::max<std::size_t>(divide_up(count, runs), settling.totals.size() == 0 ? 1 : 8);
  settle_.launch(grid_of(divide_up(count, run) * slices_), settling.sums, narrow<u32>(count),
                 narrow<u32>(run), settling.keep ? 1 : 0, settling.rows, settling.base, settling.table,
                 settling.totals, settling.prior, to_fixed_);
}

void Kernels::topic_invert(Rows totals, Rows used, Rows values, Rows inverses, float prior_total) const {
  invert_.launch(grid_of(slices_), totals, used, values, inverses, prior_total, 1 / to_fixed_);
}

}  // namespace equirun::topics
