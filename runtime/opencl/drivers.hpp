#pragma once

#include <vector>

#include "runtime/opencl/api.hpp"

namespace equirun::opencl {

/// The ICD loader's platforms, and then those of drivers that are installed without an ICD file.
/// Each driver that does not load adds to `absences`.
std::vector<cl::Platform> find_platforms(std::vector<Absence>& absences);

/// The remedy when no platform has the CPU.
std::string how_to_get_a_cpu_driver();

}  // namespace equirun::opencl
