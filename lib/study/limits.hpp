#pragma once

#include "lib/compute/source.hpp"
#include "lib/study/results.hpp"

namespace equirun::bench {

/// Takes a second or two, besides compiling. Each rate is the best of several timings, in the device's own shape.
/// Throws DeviceError, also if a kernel's answer is wrong.
Limits measure_limits(Device& device);

Source limits_source(const KernelTarget& target, std::size_t group_size, unsigned chains);

}  // namespace equirun::bench
