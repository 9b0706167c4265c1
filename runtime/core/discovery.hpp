#pragma once

#include <equirun/runtime/device.hpp>
#include <string_view>

namespace equirun::detail {

/// Starts the reason of an Absence that is a GPU.
constexpr std::string_view absent_gpu = "a GPU";

/// Opens `chosen`, which `selector` picked. If that is "auto", "cpu" or "gpu", a device that does not open gives
/// way to the next best. `options.warn` hears of that, and of any broken GPU if "auto" ends up without one.
Device open_selected(const DeviceInfo& chosen, std::string_view selector, const DeviceOptions& options);

}  // namespace equirun::detail
