// How matrix_product is built and spread over a device. None of it changes a result.
#pragma once

#include <vector>

#include "lib/compute/primitives/matrix/job.hpp"
#include "lib/compute/source.hpp"

namespace equirun::matrix {

/// gpu: the sums of a group and of each of its items, and the steps that it holds at a time.
struct Tile {
  std::size_t rows, columns, depth;
  std::size_t item_rows, item_columns;
  double speed = 1;          ///< Of a busy unit, beside the other tiles. Measured on an H200.
  std::size_t together = 1;  ///< The groups that a unit needs at a time to be busy.

  [[nodiscard]] std::size_t group_size() const { return rows / item_rows * (columns / item_columns); }
};

struct Tuning {
  KernelTarget target;
  std::size_t units = 1;
  std::size_t block_bytes = 0;  ///< cpu: of b, kept in the second-level cache.
  /// cpu: of a row of a. Longer rows leave a block fewer columns, so that a is packed more often. Shorter ones pass
  /// over c more often.
  std::size_t strip_bytes = 0;
  std::vector<Tile> tiles, double_tiles;  ///< gpu: those to choose from.
  std::size_t launch_work = 0;            ///< The most multiplications in a launch.
  std::size_t launch_depth = 0;           ///< And the most steps, which no number of units can share.
};

/// Where the device is too small for the gpu shape, the settings are for the cpu shape instead.
Tuning choose_tuning(KernelTarget target, const DeviceInfo& info, const TunedSettings& tuned = {});
Tuning choose_tuning(const Device& device);

struct Plan {
  Defines defines;
  std::size_t group_size = 1;
  std::size_t group_rows = 1;
  std::size_t group_columns = 1;

  [[nodiscard]] Source source(const KernelTarget& target) const;
};

Plan plan_for(const Job& job, const Tuning& tuning);

}  // namespace equirun::matrix
