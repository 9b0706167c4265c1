#include "lib/workloads/topics/device/kernels.hpp"

#include <algorithm>

#include "lib/compute/primitives/programs.hpp"

namespace equirun::topics {

WarmUpOperands::WarmUpOperands(Device& device, const Variant& variant) {
  const Geometry geometry(variant.options);
  const std::size_t bytes = geometry.sum_row_bytes() + Kernels::score_counters * sizeof(std::int64_t);
  tasks = device.upload<Task>(std::vector<Task>(Schedule(geometry, variant.tuning).tasks_per_group));
  // An ordinary positive number as floats and as doubles.
  input = device.upload<std::byte>(std::vector(geometry.row_bytes(), std::byte{0x3F}));
  output = device.upload<std::byte>(std::vector<std::byte>(bytes));
  inputs.assign(variant.split.pointers, input);
  outputs.assign(variant.split.pointers, output);
}

Kernels::Kernels(Device& device, const Variant& variant, float to_fixed)
    : geometry_(variant.options),
      tuning_(variant.tuning),
      pointers_(variant.split.pointers),
      slices_(geometry_.slices(tuning_.target.shape)),
      compute_units_(std::max(primitives::info_in_use(device).compute_units, 1U)),
      to_fixed_(to_fixed),
      program_(device.build(variant.source())),
      score_(kernel<decltype(score_)>("topic_score")),
      finalize_(kernel<decltype(finalize_)>("topic_finalize")),
      invert_(kernel<decltype(invert_)>("topic_invert")) {
  device.warm_up([&] {
    WarmUpOperands dummy(device, variant);
    Buffer<std::byte> row = device.allocate<std::byte>(geometry_.row_bytes());
    score_.launch(grid_of(1), dummy.tasks, 0, 1, {}, dummy.input, dummy.inputs, dummy.input, dummy.input,
                  Out<std::int64_t>(dummy.output.view().region()), 1);
    finalize_.launch(grid_of(1), dummy.output, 0, 1, 0, {}, {}, row, {}, dummy.input, 1);
    invert_.launch(grid_of(1), dummy.output, dummy.input, row, {}, 1, 1);
  });
}

Grid Kernels::grid_of(std::size_t items) const {
  return {.groups = {divide_up(items, tuning_.group_size)}, .group_size = {tuning_.group_size}};
}

Grid Kernels::walk_grid(const LaunchRange& range, std::size_t most_runs) const {
  const std::size_t runs_per_core = std::min(most_runs, tuning_.runs_per_core);
  return grid_of(tuning_.cpu_shape() ? std::min<std::size_t>(range.count, runs_per_core * compute_units_)
                                     : range.count * slices_);
}

Work Kernels::walk_work(const LaunchRange& range, std::size_t task_rows, std::size_t pair_rows,
                        std::size_t flops_per_topic) const {
  const std::size_t pairs = range.pairs;
  return {pairs * sizeof(Entry) + (range.count * task_rows + pairs * pair_rows) * geometry_.row_bytes(),
          pairs * geometry_.columns() * flops_per_topic};
}

void Kernels::topic_score(const Side& side, Rows documents, Parts words, Rows inverse_totals, Rows alpha,
                          Out<std::int64_t> scores, float score_to_fixed) const {
  for (const LaunchRange& range : side.ranges) {
    score_
        .launch(walk_grid(range), side.tasks, range.first, range.count, side.entries, documents, words,
                inverse_totals, alpha, scores, score_to_fixed)
        .counts_as(walk_work(range, 1, 0, 2));
  }
}

void Kernels::topic_finalize(const FinalizeArguments& arguments) const {
  const std::size_t count = arguments.sums.size() / geometry_.sum_row_bytes();
  // Each run ends in atomics on the same totals, so there are only as many as fill the device.
  const std::size_t runs = divide_up(compute_units_ * (tuning_.cpu_shape() ? 8 : 256), slices_);
  const std::size_t run = std::max<std::size_t>(divide_up(count, runs), arguments.totals.size() == 0 ? 1 : 8);
  finalize_.launch(grid_of(divide_up(count, run) * slices_), arguments.sums, narrow<u32>(count),
                   narrow<u32>(run), arguments.keep ? 1 : 0, arguments.rows, arguments.pseudo_counts,
                   arguments.table, arguments.totals, arguments.prior, to_fixed_);
}

void Kernels::topic_invert(Rows totals, Rows used, Rows values, Rows inverses, float prior_total) const {
  invert_.launch(grid_of(slices_), totals, used, values, inverses, prior_total, 1 / to_fixed_);
}

}  // namespace equirun::topics
