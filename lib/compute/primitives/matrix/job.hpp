// A product as it passes from the public calls to whoever multiplies.
#pragma once

#include <cstdint>
#include <equirun/matrix_product.hpp>

#include "lib/compute/primitives/matrix/layers.hpp"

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

  /// What lies below and to the right of an element of the matrix that this stands for.
  [[nodiscard]] Matrix from(std::size_t row, std::size_t column) const {
    Matrix rest = *this;
    rest.start += transposed ? column * pitch + row : row * pitch + column;
    return rest;
  }

  /// It begins where the buffer does, so that `start` need not suit the device's alignment.
  [[nodiscard]] detail::Region buffer() const { return {allocation, 0, end * element_bytes}; }
};

/// c = activate(alpha a b + beta c), with sizes that were checked. `c` is neither empty nor transposed.
struct Job {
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

}  // namespace equirun::matrix
