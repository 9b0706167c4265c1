// A product's arguments, and how the kernel matrix_product is built and tiled for them. No tiling changes a result.
#pragma once

#include <cstdint>
#include <equirun/matrix_product.hpp>
#include <vector>

#include "lib/compute/primitives/matrix/layers.hpp"
#include "lib/compute/source.hpp"

namespace equirun::matrix {

/// A MatrixView of either type.
struct Matrix {
  const detail::Allocation* allocation = nullptr;
  std::size_t element_bytes = 0;
  std::size_t start = 0;  ///< Counted in elements from the start of the buffer, as `end` is.
  std::size_t end = 0;
  std::size_t pitch = 0;
  bool transposed = false;

  template <class T>
  static Matrix of(const MatrixView<T>& view) {
    const detail::Region& region = view.values.region();
    const std::size_t start = region.offset_bytes / sizeof(T);
    return {region.allocation, sizeof(T), start, start + view.values.size(), view.pitch, view.transposed};
  }

  /// The submatrix that starts at an element. `row` and `column` count after any transposition.
  [[nodiscard]] Matrix from(std::size_t row, std::size_t column) const {
    Matrix rest = *this;
    rest.start += transposed ? column * pitch + row : row * pitch + column;
    return rest;
  }

  /// The region begins where the buffer does, so that `start` need not meet the device's alignment.
  [[nodiscard]] detail::Region buffer() const { return {allocation, 0, end * element_bytes}; }
};

/// c = activate(alpha a b + beta c), with sizes that were checked. `c` is neither empty nor transposed.
struct GemmArgs {
  Matrix a, b, c;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t depth = 0;
  double alpha = 1;
  double beta = 0;
  Activation activation = Activation::none;
  In<std::uint32_t> cuts;       ///< Empty, or as for multiply_pieces.
  std::size_t piece_pitch = 0;  ///< From one piece's c to the next.

  [[nodiscard]] bool is_double() const { return c.element_bytes == sizeof(double); }
  [[nodiscard]] std::size_t pieces() const { return cuts.size() == 0 ? 1 : cuts.size() - 1; }
};

/// gpu: the block of c that a group computes, the depth that it loads at a time, and each item's block.
struct Tile {
  std::size_t rows, columns, depth;
  std::size_t item_rows, item_columns;
  double speed = 1;              ///< Relative to the other tiles, on a saturated unit. Measured on an H200.
  std::size_t least_groups = 1;  ///< The concurrent groups that saturate a compute unit.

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
  std::size_t launch_depth = 0;           ///< The most depth in a launch, since units cannot share one sum.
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

Plan plan_for(const GemmArgs& args, const Tuning& tuning);

}  // namespace equirun::matrix
