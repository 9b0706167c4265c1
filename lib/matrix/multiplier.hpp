// Decides who multiplies, and hands them the jobs.
#pragma once

#include "lib/matrix/own_product.hpp"

namespace equirun::matrix {

class Multiplier {
 public:
  /// Throws as MatrixProduct's constructor does.
  Multiplier(Device& on, Gemm wanted);

  void multiply(const Job& job);

  Device& device;
  const Gemm gemm;
  OwnProduct own;
};

}  // namespace equirun::matrix
