// Other people's matrix products. They promise no order of summation, and are loaded at first use.
#pragma once

#include "lib/compute/primitives/matrix/job.hpp"

namespace equirun::matrix {

/// `gemm` is Gemm::clblast or Gemm::cublas. Throws DeviceError if its library is missing.
void load_vendor(Gemm gemm, Device& device);

/// Leaves out the job's activation and cuts. Its depth is not 0.
void vendor_multiply(Gemm gemm, Device& device, const Job& job);

}  // namespace equirun::matrix
