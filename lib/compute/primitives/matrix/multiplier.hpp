// Runs each product on equirun's own kernel or on a vendor's library.
#pragma once

#include <any>
#include <map>

#include "lib/compute/primitives/matrix/plan.hpp"

namespace equirun::matrix {

class Multiplier {
 public:
  /// Throws as MatrixProduct's constructor does.
  Multiplier(Device& on, Gemm wanted);

  /// A large product is split into several launches.
  void multiply(const GemmArgs& args);

  Device& device;
  const Gemm gemm;  ///< For floats.
  Tuning tuning;    ///< Of our own kernel.

 private:
  void launch(const GemmArgs& args);
  template <class T>
  void launch_own(const GemmArgs& args);

  std::map<Defines, std::any> kernels_;
  Gemm for_doubles_;  ///< Chosen at the first product of doubles, since a library takes a while to load.
};

/// `gemm` is Gemm::clblast or Gemm::cublas. Throws DeviceError if its library is missing.
void load_vendor(Gemm gemm, Device& device);

/// Ignores the activation and cuts. The depth is not 0.
void vendor_multiply(Gemm gemm, Device& device, const GemmArgs& args);

}  // namespace equirun::matrix
