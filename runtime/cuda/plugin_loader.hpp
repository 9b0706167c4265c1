#pragma once

#include <equirun/runtime/device_info.hpp>
#include <string>
#include <vector>

#include "runtime/cuda/plugin_api.h"

namespace equirun::cuda {

/// $EQUIRUN_CUDA_PLUGIN, or else the plugin that was built or installed with this program; it may not exist.
std::string plugin_path();

/// Throws DeviceError if the file is missing, is not a plugin, or has another version.
const EquirunPlugin& load_plugin(const std::string& path);

/// Throws the plugin's last error unless `status` is 0.
void check(const EquirunPlugin& plugin, int status);

/// NVRTC's options for a kind of arithmetic.
std::vector<const char*> compiler_options(Math math);

/// Machine code for sm_<architecture>, or PTX if NVRTC is older than that. Needs no driver.
std::string compile(const EquirunPlugin& plugin, const std::string& source, unsigned architecture, Math math);

}  // namespace equirun::cuda
