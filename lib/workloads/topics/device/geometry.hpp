// How the topic kernels are built for a problem and a device.
#pragma once

#include <equirun/topics.hpp>

#include "lib/base/arithmetic.hpp"
#include "lib/compute/source.hpp"

namespace equirun::topics {

/// How a table's row is divided for summing. This affects the result's bits, so it depends only on the options.
struct Geometry {
  explicit Geometry(const TopicOptions& options);

  /// Numbers in a row, with the padding.
  [[nodiscard]] std::size_t columns() const { return blocks * depth * 16; }
  [[nodiscard]] std::size_t row_bytes() const {
    return columns() * (doubles ? sizeof(double) : sizeof(float));
  }
  [[nodiscard]] std::size_t sum_row_bytes() const { return 2 * row_bytes(); }
  /// The number of work-items that share a row.
  [[nodiscard]] std::size_t slices(Shape shape) const { return blocks * (shape == Shape::cpu ? 1 : 4); }

  /// The same in a pass over a whole table: see kernels_cl/topics/tables.cl.
  [[nodiscard]] std::size_t strips(Shape shape) const {
    return shape == Shape::cpu ? divide_up(blocks, 16) : slices(shape);
  }

  std::size_t blocks = 1;
  std::size_t depth = 1;
  bool doubles;
  bool active;  ///< With active sets, no sum runs over a row's blocks, and a group need not hold one.
};

/// How the kernels are run. None of it changes a bit of the result.
struct Tuning {
  KernelTarget target;
  std::size_t group_size = 1;
  std::size_t pairs_at_once = 1;   ///< gpu: the pairs whose rows are in registers together; 1, 2 or 4.
  std::size_t chunk_vectors = 1;   ///< cpu: a chunk has 16 times this many pairs; at most 4.
  std::size_t runs_per_core = 32;  ///< cpu: a launch's tasks are divided into this many runs for each core.

  [[nodiscard]] bool cpu_shape() const { return target.shape == Shape::cpu; }
  /// The rows that a work-item takes in the dense method's element-wise kernels.
  [[nodiscard]] std::size_t dense_run() const { return cpu_shape() ? 64 : 1; }
};

/// Settings for `target`, or for the cpu shape if the work-items that share a row do not fit in a work-group.
Tuning choose_tuning(KernelTarget target, std::size_t max_group_size, const Geometry& geometry,
                     const TunedSettings& tuned = {});

/// How a shape needs its tasks arranged.
struct Schedule {
  Schedule(const Geometry& geometry, const Tuning& tuning, std::size_t compute_units = 1);

  bool
      in_order;  ///< cpu: a task for each row, in order. Otherwise one for each segment, longest first in a group.
  std::size_t tasks_per_group;
  std::size_t copies;  ///< Of the active sets' sums. A CPU has one for each core, in place of atomics.
};

/// How the word tables are cut into buffers.
struct TableSplit {
  static constexpr std::size_t max_parts = 32;

  std::size_t pointers = 1;  ///< A kernel's parameters for each table: a power of two.
  unsigned shift = 31;       ///< A part has 2^shift rows.

  [[nodiscard]] std::size_t rows() const { return std::size_t{1} << shift; }
};

/// Everything that a program is compiled for.
struct Variant {
  TopicOptions options;
  Tuning tuning;
  TableSplit split;
  unsigned steps = 0;              ///< As in Problem.
  bool asymmetric = false;         ///< Alpha may differ among the topics.
  bool frozen = false;             ///< For inference.
  std::size_t long_documents = 0;  ///< How many documents are too long for one launch.
  bool local_tally = false;        ///< With active sets, a group sums its word's row in local memory.

  [[nodiscard]] Source source() const;
};

}  // namespace equirun::topics
