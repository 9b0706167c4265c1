#include "lib/compute/primitives/matrix/plan.hpp"

#include <algorithm>

#include "lib/base/arithmetic.hpp"
#include "lib/compute/limits.hpp"
#include "lib/compute/primitives/programs.hpp"
#include "lib/compute/primitives/tuning.hpp"

namespace equirun::matrix {

namespace {

constexpr std::size_t vector_bytes = 64;

std::size_t workspace_bytes(const Tile& tile, std::size_t element_bytes) {
  return 2 * tile.depth * (tile.rows + tile.columns + 8) * element_bytes;
}

std::vector<Tile> that_fit(std::vector<Tile> tiles, std::size_t most_rows, std::size_t element_bytes,
                           const DeviceInfo& info) {
  std::erase_if(tiles, [&](const Tile& tile) {
    return tile.rows > most_rows || tile.group_size() > info.max_group_size ||
           workspace_bytes(tile, element_bytes) > info.local_memory_bytes;
  });
  return tiles;
}

/// How many groups the busiest unit gets.
std::size_t waves(const GemmArgs& args, std::size_t group_rows, std::size_t group_columns,
                  const Tuning& tuning) {
  return divide_up(divide_up(args.rows, group_rows) * divide_up(args.columns, group_columns) * args.pieces(),
                   tuning.units);
}

/// Whether each stored row can be read as aligned vectors of four elements.
bool in_fours(const Matrix& matrix, std::size_t rows, std::size_t columns) {
  if (matrix.transposed) std::swap(rows, columns);
  return matrix.start % 4 == 0 && matrix.pitch % 4 == 0 &&
         (rows == 0 || matrix.start + (rows - 1) * matrix.pitch + round_up(columns, 4) <= matrix.end);
}

Plan gpu_plan(const GemmArgs& args, const Tuning& tuning) {
  const auto time = [&](const Tile& tile) {
    const std::size_t groups = round_up(waves(args, tile.rows, tile.columns, tuning), tile.least_groups);
    return static_cast<double>(groups * tile.rows * tile.columns) / tile.speed;
  };
  const Tile tile = std::ranges::min(args.is_double() ? tuning.double_tiles : tuning.tiles, {}, time);
  const bool aligned = in_fours(args.a, args.rows, args.depth) &&
                       in_fours(args.b, args.depth, args.columns) &&
                       in_fours(args.c, args.rows, args.columns) && args.columns % 4 == 0;
  return {{{"TILE_ROWS", tile.rows},
           {"TILE_COLUMNS", tile.columns},
           {"TILE_DEPTH", tile.depth},
           {"ITEM_ROWS", tile.item_rows},
           {"ITEM_COLUMNS", tile.item_columns},
           {"TRANSPOSE_A", args.a.transposed},
           {"TRANSPOSE_B", args.b.transposed},
           {"ACTIVATION", static_cast<std::int64_t>(args.activation)},
           {"SCALED", args.alpha != 1 || args.beta != 0},
           {"ALIGNED", aligned}},
          tile.group_size(),
          tile.rows,
          tile.columns};
}

Plan cpu_plan(const GemmArgs& args, const Tuning& tuning) {
  const std::size_t block_bytes = tuning.block_bytes;
  const std::size_t block_depth = std::clamp<std::size_t>(block_bytes / (4 * vector_bytes) / 16 * 16, 16,
                                                          tuning.strip_bytes / args.c.element_bytes);
  Plan plan{{{"BLOCK_VECTORS", block_bytes / vector_bytes}, {"BLOCK_DEPTH", block_depth}}};

  // These sizes are whole tiles for any instruction set. Packing a row or column costs about `packing` dot products.
  constexpr std::size_t tile_rows = 12, tile_columns = 32, packing = 16;
  std::size_t best = SIZE_MAX;
  for (std::size_t down = 1; down <= tuning.units; ++down) {
    for (std::size_t across = 1; across * down <= tuning.units; ++across) {
      const std::size_t rows = round_up(divide_up(args.rows, down), tile_rows);
      const std::size_t columns = round_up(divide_up(args.columns, across), tile_columns);
      const std::size_t time = waves(args, rows, columns, tuning) * (rows + packing) * (columns + packing);
      if (time >= best) continue;
      best = time;
      plan.group_rows = rows;
      plan.group_columns = columns;
    }
  }
  return plan;
}

}  // namespace

Tuning choose_tuning(KernelTarget target, const DeviceInfo& info, const TunedSettings& tuned) {
  const bool on_cpu = info.type == DeviceType::cpu;
  Tuning tuning{.target = target,
                .units = std::max(info.compute_units, 1U),
                .strip_bytes = primitives::tunable::matrix_strip_bytes.in(tuned),
                .launch_depth = 1 << 17};
  // PoCL offers as much local memory as a core has second-level cache. Half is left for a and c to pass through.
  tuning.block_bytes = std::min<std::size_t>(info.local_memory_bytes / 2,
                                             primitives::tunable::matrix_block_kib.in(tuned) << 10);

  // A CPU runs the gpu shape only to test it, and compiles a small tile soonest.
  std::vector<Tile> tiles{{32, 32, 8, 4, 4, 0.64}};
  // Heights of 96 suit the detector's first layers, of 92 and 274 inputs.
  if (!on_cpu) {
    tiles.insert(tiles.end(),
                 {{64, 64, primitives::tunable::matrix_tile_depth.in(tuned, target.family), 8, 4, 0.86},
                  {96, 64, 16, 12, 4, 0.87},
                  {96, 128, 16, 12, 8, 0.9, 2},
                  {128, 128, 8, 16, 8, 1, 2}});
  }
  const std::size_t most_rows = primitives::tunable::matrix_tile_rows.in(tuned, target.family);
  tuning.tiles = that_fit(tiles, most_rows, sizeof(float), info);
  // Doubles take twice the registers.
  tuning.double_tiles = that_fit(tiles, std::max<std::size_t>(most_rows / 2, 32), sizeof(double), info);
  if (tuning.double_tiles.empty()) tuning.target.shape = Shape::cpu;
  tuning.launch_work = tuning.units * unit_work(info, tuning.target.shape);
  return tuning;
}

Tuning choose_tuning(const Device& device) {
  return choose_tuning(kernel_target(device), primitives::info_in_use(device), device.tuning());
}

Source Plan::source(const KernelTarget& target) const {
  return embedded_source("primitives/matrix/product.cl", target, defines);
}

Plan plan_for(const GemmArgs& args, const Tuning& tuning) {
  Plan plan = tuning.target.shape == Shape::cpu ? cpu_plan(args, tuning) : gpu_plan(args, tuning);
  plan.defines.insert({{"GROUP_SIZE", plan.group_size}, {"IS_DOUBLE", args.is_double()}});
  return plan;
}

}  // namespace equirun::matrix
