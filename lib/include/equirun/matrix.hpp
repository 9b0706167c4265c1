#pragma once

#include <cstddef>
#include <equirun/host_array.hpp>
#include <span>
#include <utility>

#pragma GCC visibility push(default)
namespace equirun {

/// Floats on the host, row by row.
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns) : rows_(rows), columns_(columns), values_(rows * columns) {}
  /// `values` must hold `rows` times `columns`.
  Matrix(std::size_t rows, std::size_t columns, HostArray<float> values)
      : rows_(rows), columns_(columns), values_(std::move(values)) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] std::span<float> values() { return values_; }
  [[nodiscard]] std::span<const float> values() const { return values_; }
  [[nodiscard]] std::span<float> row(std::size_t index) {
    return values().subspan(index * columns_, columns_);
  }
  [[nodiscard]] std::span<const float> row(std::size_t index) const {
    return values().subspan(index * columns_, columns_);
  }

  [[nodiscard]] bool on_disk() const { return values_.on_disk(); }
  /// If the values lie on disk, takes some rows out of the process's memory until they are used again.
  void release(std::size_t first_row, std::size_t count) const {
    values_.release(first_row * columns_, count * columns_);
  }

  friend bool operator==(const Matrix&, const Matrix&) = default;

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  HostArray<float> values_;
};

}  // namespace equirun
#pragma GCC visibility pop
