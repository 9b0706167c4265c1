// Decides who multiplies, and hands them the jobs.
#pragma once

#include "lib/compute/primitives/matrix/own_product.hpp"

namespace equirun::matrix {

class Multiplier {
 public:
  /// Throws as MatrixProduct's constructor does.
  Multiplier(Device& on, Gemm wanted);

  /// A long job takes several launches.
  void multiply(const Job& job);

  Device& device;
  const Gemm gemm;  ///< For floats.
  OwnProduct own;

 private:
  void launch(const Job& job);

  Gemm for_doubles_;  ///< Settled at the first of them, since a library takes a while to load.
};

}  // namespace equirun::matrix
