#pragma once

#include <equirun/runtime/device.hpp>

namespace equirun::fuzz {

/// For the files that only a device reads.
inline Device& cpu_device() {
  static Device device("cpu", {.threads = 1, .cache_directory = "", .tuning = TunedSettings()});
  return device;
}

}  // namespace equirun::fuzz
