// Opening a device: the probes that decide how its kernels are built, and whether it may run them.
#pragma once

#include <span>

#include "lib/compute/opening/probe_cache.hpp"

namespace equirun::opening {

struct Probed {
  DeviceInfo info;  ///< With the division and the sub-groups that passed.
  Answer arithmetic;
};

/// Every probe, whatever the math and the shape need. Earlier failures are tried again, if they matter.
Probed probe_fully(const DeviceInfo& info, const DeviceOptions& options);

/// Why Device(info, options) would be refused, for its arithmetic or for lacking what is forced; empty if it would not.
std::string why_inexact(const DeviceInfo& info, const DeviceOptions& options);

/// Device(info, options) without that refusal, for finding out what is wrong.
Device open_even_if_inexact(const DeviceInfo& info, const DeviceOptions& options);

/// The host's memory that each of these devices may plan for, if they are all that share it.
std::uint64_t host_memory_share(std::span<const DeviceInfo> sharers);

}  // namespace equirun::opening
