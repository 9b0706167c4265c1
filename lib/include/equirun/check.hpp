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

/// Tests whether the device's arithmetic gives the same bits as the host's. Capability flags cannot tell.
CheckResult probe_arithmetic(Device& device);

/// `info` as an open Device would have it: with the division and sub-groups that $EQUIRUN_FORCE and the probes leave.
/// It opens the device unless the cache says that it passed, and does not refuse one for its arithmetic.
DeviceInfo probe_device(const DeviceInfo& info, const DeviceOptions& options = {});

/// Runs probe_arithmetic, and checks a small run of each workload against its reference and any known digest.
/// With Math::fast, only the references apply. A DeviceError in a workload fails that check alone.
std::vector<CheckResult> self_test(Device& device);

}  // namespace equirun
#pragma GCC visibility pop
