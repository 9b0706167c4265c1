// Checks against a device's limits, shared by all workloads.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <equirun/runtime/device.hpp>

#include "lib/base/arithmetic.hpp"
#include "lib/base/require.hpp"

namespace equirun {

/// DeviceInfo::launch_work, for kernels of that shape. On a GPU, the cpu shape uses only one lane in 32.
inline std::uint64_t unit_work(const DeviceInfo& info, Shape shape) {
  const bool misfit = shape == Shape::cpu && info.type != DeviceType::cpu;
  return std::max<std::uint64_t>(info.launch_work / (misfit ? 32 : 1), 1);
}

inline std::uint64_t free_memory(const Device& device) {
  return device.memory_budget() - device.usage().memory_bytes;
}

/// Throws unless `more_bytes` are free: InputError if the user's own limit is the cause, and otherwise DeviceError.
/// `needs` is a phrase for the message, such as "the model needs".
inline void require_memory(const Device& device, std::uint64_t more_bytes, std::string_view needs) {
  if (more_bytes <= free_memory(device)) return;
  const std::string but = fmt::format("{}K, but {} {}K", device.memory_budget() / 1024, needs,
                                      divide_up(device.usage().memory_bytes + more_bytes, 1024));
  if (const std::uint64_t limit = device.options().memory_limit;
      limit != 0 && limit == device.memory_budget())
    throw InputError(OPTION("device_memory") " is " + but);
  throw DeviceError(fmt::format("{} ({}) offers {}", device.info().id, device.info().name, but));
}

/// Throws DeviceError if `bytes` do not fit in a single buffer.
inline void require_buffer(const Device& device, std::uint64_t bytes, std::string_view needs) {
  const DeviceInfo& info = device.info();
  if (bytes <= info.max_buffer_bytes) return;
  throw DeviceError(fmt::format("{} a buffer of {} bytes, and the largest on {} ({}) is {}", needs, bytes,
                                info.id, info.name, info.max_buffer_bytes));
}

}  // namespace equirun
