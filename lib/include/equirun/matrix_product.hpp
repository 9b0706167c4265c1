// The product of dense matrices on a device.
#pragma once

#include <concepts>
#include <cstddef>
#include <equirun/runtime/device.hpp>
#include <memory>
#include <string_view>

#pragma GCC visibility push(default)
namespace equirun {

namespace matrix {
class Multiplier;
}

/// The implementation. Math::exact allows only equirun's own kernel. With Math::fast, `automatic` takes the quickest.
enum class Gemm { automatic, own, clblast, cublas };

std::string_view to_string(Gemm gemm);

/// A matrix in device memory, stored row by row. It owns nothing.
template <class T>
struct MatrixView {
  View<T> values;
  std::size_t rows = 0;  ///< As stored.
  std::size_t columns = 0;
  std::size_t pitch = columns;  ///< Elements from one stored row to the next.
  bool transposed = false;      ///< It stands for the transpose of what is stored.

  [[nodiscard]] MatrixView transpose() const { return {values, rows, columns, pitch, !transposed}; }
  operator MatrixView<const T>() const { return {values, rows, columns, pitch, transposed}; }
};

/// Multiplies on one device, which must outlive this.
class MatrixProduct {
 public:
  /// The limit on rows, columns and pitch.
  static constexpr std::size_t max_size = std::size_t{1} << 30;

  /// Throws InputError if `gemm` does not go with the device or its Math, and DeviceError if its library is missing.
  explicit MatrixProduct(Device& device, Gemm gemm = Gemm::automatic);
  MatrixProduct(MatrixProduct&&) noexcept;
  MatrixProduct& operator=(MatrixProduct&&) noexcept;
  ~MatrixProduct();

  /// Queues c = alpha a b + beta c. With a beta of 0, c is not read, and with an alpha of 0, a and b are not.
  /// A view may start at any element. `c` is not transposed, and shares no element with `a` or `b`.
  /// Throws InputError if the sizes do not agree, and DeviceError for doubles on a device that has none.
  ///
  /// Gemm::own gives the bits of this loop on every device, as long as nothing in it becomes denormal:
  ///   sum = beta * c[i][j];
  ///   for (k = 0; k < depth; ++k) sum = fma(a[i][k], alpha * b[k][j], sum);
  void multiply(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> c, float alpha = 1,
                float beta = 0);
  void multiply(MatrixView<const double> a, MatrixView<const double> b, MatrixView<double> c,
                double alpha = 1, double beta = 0);

  /// The implementation used for floats. Never `automatic`.
  [[nodiscard]] Gemm gemm() const;

  /// For equirun's own use.
  [[nodiscard]] matrix::Multiplier& internals() { return *multiplier_; }

 private:
  std::unique_ptr<matrix::Multiplier> multiplier_;
};

}  // namespace equirun
#pragma GCC visibility pop
