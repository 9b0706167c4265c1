// What stands behind a MatrixProduct.
#pragma once

#include "lib/matrix/own_product.hpp"

namespace equirun::matrix {

class Multiplier {
 public:
  Multiplier(Device& on, Gemm /*wanted*/) : device(on), own(on, default_tuning(on)) {}

  void multiply(const Job& job) { own.multiply(job); }

  Device& device;
  Gemm gemm = Gemm::own;
  OwnProduct own;
};

}  // namespace equirun::matrix
