// A quick measure of a device's speed, for choosing among devices and for sizing launches.
#pragma once

#include <equirun/runtime/device_info.hpp>

namespace equirun::opening {

/// A device's compute units, or for a CPU as many as the options and the process's affinity leave.
unsigned usable_units(const DeviceInfo& info, const DeviceOptions& options);

/// Sets `flops` and `bytes_per_second`, unless they are given, from the cache or by timing the device.
void measure_speed(DeviceInfo& info, const DeviceOptions& options);

/// Lowers the `launch_work` of a slow GPU, unless the caller has set it.
void size_launches(DeviceInfo& info, const DeviceOptions& options);

}  // namespace equirun::opening
