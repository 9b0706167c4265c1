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
    : device_(device),
      geometry_(variant.options),
      tuning_(variant.tuning),
      pointers_(variant.split.pointers),
      slices_(geometry_.slices(tuning_.target.shape)),
      compute_units_(primitives::info_in_use(device).compute_units),
      to_fixed_(to_fixed),
      program_(device.build(variant.source())),
      cold_(program_.take_cold()),
      score_(geometry_.active ? decltype(score_)() : kernel<decltype(score_)>("topic_score")),
      finalize_(kernel<decltype(finalize_)>("topic_finalize")),
      fill_(kernel<decltype(fill_)>("topic_fill")),
      add_(kernel<decltype(add_)>("topic_add")),
      advance_(kernel<decltype(advance_)>("topic_advance")),
      count_draws_(kernel<decltype(count_draws_)>("topic_count_draws")),
      invert_(kernel<decltype(invert_)>("topic_invert")) {
  warm_up_once([&] {
    WarmUpOperands dummy(device, variant);
    Buffer<std::byte> row = device.allocate<std::byte>(geometry_.row_bytes());
    if (!geometry_.active) {
      score_.launch(grid_of(1), dummy.tasks, 0, 1, {}, dummy.input, dummy.inputs, dummy.input, dummy.input,
                    Out<std::int64_t>(dummy.output.view().region()), 1);
    }
    finalize_.launch(grid_of(1), dummy.output, 0, 1, 0, {}, {}, row, {}, dummy.input, 1, {}, {});
    fill_.launch(grid_of(1), row, 0, 1, 0, {}, {}, dummy.input);
    add_.launch(grid_of(1), dummy.outputs, {}, 0, 1);
    advance_.launch(grid_of(1), row, 0, 1, {}, 0, 1, dummy.input, dummy.input, {}, 1);
    count_draws_.launch(grid_of(1), row, 0, 1, dummy.input, dummy.output, 1);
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

Pass Kernels::pass_over(std::size_t rows, bool sums_columns) const {
  const std::size_t strips = geometry_.strips(tuning_.target.shape);
  const std::size_t runs = divide_up(compute_units_ * (tuning_.cpu_shape() ? 4
                                                       : sums_columns      ? 512
                                                                           : 4096),
                                     strips);
  const std::size_t run = std::max<std::size_t>(divide_up(rows, runs), sums_columns ? 8 : 1);
  return {grid_of(divide_up(rows, run) * strips), narrow<u32>(rows), narrow<u32>(run)};
}

void Kernels::topic_fill(Rows table, std::size_t first, In<Start::Fill> fills, Rows pseudo_counts,
                         Rows prior) const {
  const auto [grid, count, run] = pass_over(fills.size(), false);
  fill_.launch(grid, table, count, run, narrow<u32>(first), fills, pseudo_counts, prior);
}

void Kernels::topic_add(Parts table, In<Start::Cell> cells) const {
  const u32 run = tuning_.cpu_shape() ? 2048 : 1;
  add_.launch(grid_of(divide_up(cells.size(), run)), table, cells, narrow<u32>(cells.size()), run);
}

void Kernels::topic_advance(const AdvanceArguments& arguments) const {
  const auto [grid, count, run] =
      pass_over(arguments.table.size() / geometry_.row_bytes(), arguments.totals.size() != 0);
  advance_
      .launch(grid, arguments.table, count, run, arguments.previous, arguments.momentum, arguments.kept,
              arguments.prior, arguments.next_prior, arguments.totals, to_fixed_)
      .counts_as({2 * (arguments.table.size() + arguments.previous.size())});
}

void Kernels::topic_count_draws(Rows table, Rows prior, Rows totals) const {
  const auto [grid, count, run] = pass_over(table.size() / geometry_.row_bytes(), true);
  count_draws_.launch(grid, table, count, run, prior, totals, to_fixed_);
}

void Kernels::topic_finalize(const FinalizeArguments& arguments) const {
  const auto [grid, count, run] =
      pass_over(arguments.sums.size() / geometry_.sum_row_bytes(), arguments.totals.size() != 0);
  finalize_.launch(grid, arguments.sums, count, run, arguments.keep ? 1 : 0, arguments.rows,
                   arguments.pseudo_counts, arguments.table, arguments.totals, arguments.prior, to_fixed_,
                   arguments.spreads, arguments.tail_weights);
}

void Kernels::topic_invert(Rows totals, Rows used, Rows values, Rows inverses, float prior_total) const {
  invert_.launch(grid_of(slices_), totals, used, values, inverses, prior_total, 1 / to_fixed_);
}

}  // namespace equirun::topics
