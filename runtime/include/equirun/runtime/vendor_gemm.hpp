#pragma once

#include <cstdint>
#include <equirun/runtime/buffer.hpp>

#pragma GCC visibility push(default)
namespace equirun::detail {

/// BLAS's c = alpha a b + beta c, on matrices stored row by row, for Device::vendor_gemm.
struct VendorGemm {
  struct Matrix {
    Region values;
    std::int32_t pitch = 0;
    bool transposed = false;
  };

  Matrix a, b, c;
  std::int32_t rows = 0;
  std::int32_t columns = 0;
  std::int32_t depth = 0;
  double alpha = 1;
  double beta = 0;
  bool is_double = false;
};

}  // namespace equirun::detail
#pragma GCC visibility pop
