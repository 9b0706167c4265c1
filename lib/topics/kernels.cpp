#include "lib/topics/kernels.hpp"

#include <algorithm>
#include <bit>

#include "lib/support/arithmetic.hpp"

namespace equirun::topics {

namespace {

constexpr std::size_t items_per_block = 4;  // In the gpu shape.

}  // namespace

Geometry::Geometry(std::size_t topics) {
  // Five vectors is as much of a row as an item's registers hold.
  const std::size_t vectors = divide_up(topics, 16);
  blocks = std::bit_ceil(divide_up(vectors, 5));
  depth = divide_up(vectors, blocks);
}

Tuning default_tuning(KernelTarget target, std::size_t max_group_size, const Geometry& geometry) {
  const std::size_t least_group =
      std::max<std::size_t>(items_per_block * geometry.blocks, target.shuffle_width);
  if (least_group > max_group_size) target.shape = Shape::cpu;
  if (target.shape == Shape::cpu) {
    // A bunch's rows should stay in the first-level cache.
    return {.target = target, .bunch_vectors = std::clamp<std::size_t>(128 / geometry.columns(), 1, 4)};
  }
  // Without shuffles, more pairs share each barrier.
  const bool few_registers = target.shuffle_width != 0 && geometry.depth > 2;
  return {.target = target,
          .group_size = std::max(least_group, std::min<std::size_t>(128, std::bit_floor(max_group_size))),
          .pairs_at_once = few_registers ? 2U : 4U};
}

Schedule schedule_of(const Geometry& geometry, const Tuning& tuning) {
  if (tuning.target.shape == Shape::cpu) return {.whole_rows = true, .tasks_per_group = 1};
  return {.whole_rows = false, .tasks_per_group = tuning.group_size / (items_per_block * geometry.blocks)};
}

Source topics_source(const Geometry& geometry, const Tuning& tuning, bool corrected) {
  return embedded_source("topics/topics.cl", tuning.target,
                         {{"BLOCKS", geometry.blocks},
                          {"DEPTH", geometry.depth},
                          {"CORRECTED", corrected},
                          {"GROUP_SIZE", tuning.group_size},
                          {"PAIRS_AT_ONCE", tuning.pairs_at_once},
                          {"BUNCH_VECTORS", tuning.bunch_vectors}});
}

Kernels::Kernels(Device& device, const Geometry& geometry, const Tuning& tuning, bool corrected,
                 float to_fixed)
    : geometry_(geometry),
      tuning_(tuning),
      slices_(geometry.blocks * (cpu_shape() ? 1 : items_per_block)),
      compute_units_(std::max(device.info().compute_units, 1U)),
      to_fixed_(to_fixed) {
  const Program program = device.build(topics_source(geometry, tuning, corrected));
  update_ = program.kernel<decltype(update_)>("topic_update");
  score_ = program.kernel<decltype(score_)>("topic_score");
  settle_ = program.kernel<decltype(settle_)>("topic_settle");
  invert_ = program.kernel<decltype(invert_)>("topic_invert");
  device.warm_up([&] { launch_idly(device); });
}

void Kernels::launch_idly(Device& device) const {
  const std::size_t columns = geometry_.columns();
  const Buffer<Task> tasks =
      device.upload<Task>(std::vector<Task>(schedule_of(geometry_, tuning_).tasks_per_group));
  const Buffer<float> ones = device.upload<float>(std::vector<float>(columns, 1));
  Buffer<float> row = device.allocate<float>(columns);
  Buffer<std::int64_t> sums =
      device.upload<std::int64_t>(std::vector<std::int64_t>(columns + score_counters));
  update_.launch(grid_of(1), tasks, 1, {}, row, ones, ones, sums, 1, 1, 1);
  score_.launch(grid_of(1), tasks, 1, {}, row, ones, ones, sums, 1);
  settle_.launch(grid_of(1), sums, 0, 1, {}, row, {}, 1, 1);
  invert_.launch(grid_of(1), sums, ones, row, 1, 1);
}

Grid Kernels::grid_of(std::size_t items) const {
  return {.groups = {divide_up(items, tuning_.group_size)}, .group_size = {tuning_.group_size}};
}

Grid Kernels::walk_grid(const SideView& side) const {
  constexpr std::size_t runs_per_core = 32;
  return grid_of(cpu_shape() ? std::min(side.tasks.size(), runs_per_core * compute_units_)
                             : side.tasks.size() * slices_);
}

void Kernels::topic_update(const SideView& side, const TableView& own, const TableView& other,
                           In<float> inverse_totals, Out<std::int64_t> sums) const {
  update_.launch(walk_grid(side), side.tasks, narrow<u32>(side.tasks.size()), side.entries, own.rows,
                 other.rows, inverse_totals, sums, own.prior, other.prior, to_fixed_);
}

void Kernels::topic_score(const SideView& side, In<float> doc_topic, In<float> word_topic,
                          In<float> inverse_totals, Out<std::int64_t> scores, float score_to_fixed) const {
  score_.launch(walk_grid(side), side.tasks, narrow<u32>(side.tasks.size()), side.entries, doc_topic,
                word_topic, inverse_totals, scores, score_to_fixed);
}

void Kernels::topic_settle(Out<std::int64_t> sums, In<std::uint32_t> rows, const TableView& table,
                           Out<std::int64_t> totals) const {
  const std::size_t count = sums.size() / geometry_.columns();
  // Each run ends in atomics on the same totals, so there are only as many as fill the device.
  const std::size_t runs = divide_up(compute_units_ * (cpu_shape() ? 8 : 256), slices_);
  const std::size_t run = std::max<std::size_t>(divide_up(count, runs), totals.size() == 0 ? 1 : 8);
  settle_.launch(grid_of(divide_up(count, run) * slices_), sums, narrow<u32>(count), narrow<u32>(run), rows,
                 table.rows, totals, table.prior, 1 / to_fixed_);
}

Event Kernels::topic_invert(Out<std::int64_t> totals, In<float> used, Out<float> inverse_totals,
                            float prior_total) const {
  return invert_.launch(grid_of(slices_), totals, used, inverse_totals, prior_total, 1 / to_fixed_);
}

}  // namespace equirun::topics
