// Random products, and the plain loop that they must equal.
#pragma once

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <equirun/matrix_product.hpp>
#include <limits>
#include <random>

#include "tests/support/devices.hpp"

namespace equirun::test {

/// A matrix on the host. Whatever lies before it and between its rows is NaN, so that any use of it shows.
template <class T>
struct HostMatrix {
  HostMatrix(std::size_t height, std::size_t width, bool is_transposed, std::size_t pitch_multiple,
             std::size_t offset, unsigned seed)
      : rows(is_transposed ? width : height),
        columns(is_transposed ? height : width),
        pitch((columns + pitch_multiple - 1) / pitch_multiple * pitch_multiple),
        start(offset),
        transposed(is_transposed),
        values(start + rows * pitch, std::numeric_limits<T>::quiet_NaN()) {
    std::mt19937_64 random(seed);
    for (std::size_t i = 0; i < height; ++i) {
      for (std::size_t j = 0; j < width; ++j)
        at(i, j) = static_cast<T>(static_cast<double>(static_cast<std::int64_t>(random())) * 0x1p-63);
    }
  }

  T& at(std::size_t i, std::size_t j) { return values[start + (transposed ? j * pitch + i : i * pitch + j)]; }

  /// `copy` holds `values`.
  [[nodiscard]] MatrixView<T> in(View<T> copy) const {
    return {copy.slice(start, copy.size() - start), rows, columns, pitch, transposed};
  }

  std::size_t rows, columns, pitch, start;
  bool transposed;
  std::vector<T> values;
};

struct ProductCase {
  std::size_t rows, columns, depth;
  bool transpose_a = false;
  bool transpose_b = false;
  double alpha = 1;
  double beta = 0;
  std::size_t pitch_multiple = 16;
  std::size_t offset = 0;
};

template <class T>
class Operands {
 public:
  Operands(Device& device, const ProductCase& sizes)
      : a(sizes.rows, sizes.depth, sizes.transpose_a, sizes.pitch_multiple, sizes.offset, 1),
        b(sizes.depth, sizes.columns, sizes.transpose_b, sizes.pitch_multiple, 2 * sizes.offset, 2),
        c(sizes.rows, sizes.columns, false, sizes.pitch_multiple, 3 * sizes.offset, 3),
        sizes_(sizes),
        a_(device.upload<T>(a.values)),
        b_(device.upload<T>(b.values)),
        c_(device, c.values.size()) {
    if (sizes.beta == 0) std::ranges::fill(c.values, std::numeric_limits<T>::quiet_NaN());
    device.write<T>(c_.view(), c.values);
  }

  MatrixView<T> a_view() { return a.in(a_); }
  MatrixView<T> b_view() { return b.in(b_); }
  MatrixView<T> c_view() { return c.in(c_.view()); }
  std::vector<T> result() { return c_.read(); }

  /// The documented order, over the steps from `first` up to `last`.
  std::vector<T> expected(std::size_t first, std::size_t last) {
    HostMatrix<T> sums = c;
    const auto alpha = static_cast<T>(sizes_.alpha), beta = static_cast<T>(sizes_.beta);
    for (std::size_t i = 0; i < sizes_.rows; ++i) {
      for (std::size_t j = 0; j < sizes_.columns; ++j) {
        T sum = beta == 0 ? 0 : beta * c.at(i, j);
        for (std::size_t k = first; k < last; ++k) sum = std::fma(a.at(i, k), alpha * b.at(k, j), sum);
        sums.at(i, j) = sum;
      }
    }
    return sums.values;
  }

  HostMatrix<T> a, b, c;

 private:
  ProductCase sizes_;
  Buffer<T> a_, b_;
  Guarded<T> c_;
};

/// How many elements have other bits, and differ by `tolerance` or more.
template <class T>
std::size_t mismatches(const std::vector<T>& found, const std::vector<T>& expected, double tolerance = 0) {
  using Bits = std::array<std::byte, sizeof(T)>;
  REQUIRE(found.size() == expected.size());
  std::size_t count = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const bool same = std::bit_cast<Bits>(found[i]) == std::bit_cast<Bits>(expected[i]);
    count += !same && !(std::abs(found[i] - expected[i]) < tolerance);
  }
  return count;
}

template <class T>
void check_product(Device& device, MatrixProduct& product, const ProductCase& sizes, double tolerance = 0) {
  const std::string which =
      fmt::format("{} x {} x {} of {} bytes, transposed {} and {}, pitches of {}", sizes.rows, sizes.depth,
                  sizes.columns, sizeof(T), sizes.transpose_a, sizes.transpose_b, sizes.pitch_multiple);
  INFO(which);
  Operands<T> operands(device, sizes);
  product.multiply(operands.a_view(), operands.b_view(), operands.c_view(), static_cast<T>(sizes.alpha),
                   static_cast<T>(sizes.beta));
  CHECK(mismatches(operands.result(), operands.expected(0, sizes.depth), tolerance) == 0);
}

}  // namespace equirun::test
