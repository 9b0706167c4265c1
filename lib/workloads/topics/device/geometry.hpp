// How the topic kernels are built for a problem and a device.
#pragma once

#include <equirun/topics.hpp>

#include "lib/compute/source.hpp"

namespace equirun::topics {

/// How a table's row is cut for summing. It follows from the options alone, as the bits depend on it.
struct Geometry {
  explicit Geometry(const TopicOptions& options);

  /// Numbers in a row, with the padding.
  [[nodiscard]] std::size_t columns() const { return blocks * depth * 16; }
  [[nodiscard]] std::size_t row_bytes() const {
    return columns() * (doubles ? sizeof(double) : sizeof(float));
  }
  [[nodiscard]] std::size_t sum_row_bytes() const { return 2 * row_bytes(); }
  /// The items that share a row.
  [[nodiscard]] std::size_t slices(Shape shape) const { return blocks * (shape == Shape::cpu ? 1 : 4); }

  std::size_t blocks = 1;
  std::size_t depth = 1;
  bool doubles;
};

/// How the kernels are run. None of it changes a bit of the result.
struct Tuning {
  KernelTarget target;
  std::size_t group_size = 1;
  std::size_t pairs_at_once = 1;   ///< gpu: pairs whose rows a team holds together; 1, 2 or 4.
  std::size_t bunch_vectors = 1;   ///< cpu: a stage takes 16 times this many pairs; at most 4.
  std::size_t runs_per_core = 32;  ///< cpu: of a launch's tasks.

  [[nodiscard]] bool cpu_shape() const { return target.shape == Shape::cpu; }
  /// Rows for an item of the dense method's small kernels.
  [[nodiscard]] std::size_t dense_run() const { return cpu_shape() ? 64 : 1; }
};

/// Settings for `target`. Where a team does not fit in a group, they are for the cpu shape instead.
Tuning choose_tuning(KernelTarget target, std::size_t max_group_size, const Geometry& geometry,
                     const TunedSettings& tuned = {});

/// What a shape asks of the tasks.
struct Schedule {
  Schedule(const Geometry& geometry, const Tuning& tuning);

  bool in_order;  ///< A task for each row, in order; or else one for each segment, a group's longest first.
  std::size_t tasks_per_group;
};

/// How the word tables are cut into buffers.
struct Parting {
  static constexpr std::size_t max_parts = 32;

  std::size_t pointers = 1;  ///< That a kernel takes for each table: a power of two.
  unsigned shift = 31;       ///< A part has 2^shift rows.

  [[nodiscard]] std::size_t rows() const { return std::size_t{1} << shift; }
};

/// All that decides a program's text.
struct Variant {
  TopicOptions options;
  Tuning tuning;
  Parting parting;
  bool asymmetric = false;         ///< Alpha may differ among the topics.
  bool frozen = false;             ///< For inference.
  std::size_t long_documents = 0;  ///< Those that take several launches; see StintLimits::leg.

  [[nodiscard]] Source source() const;
};

}  // namespace equirun::topics
