#pragma once

#include <equirun/runtime/device.hpp>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

struct CheckResult {
  std::string name;
  bool passed = false;
  std::string detail;
};

/// Whether the device's arithmetic keeps the same-bits promise. Capability flags cannot tell.
CheckResult probe_arithmetic(Device& device);

/// The probe, and a small run of each workload against its reference and, if it rounds, its known digest.
/// With Math::fast, only the references apply. A DeviceError in a workload fails that check alone.
std::vector<CheckResult> self_test(Device& device);

}  // namespace equirun
#pragma GCC visibility pop
