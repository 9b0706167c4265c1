#pragma once

#include <equirun/runtime/device.hpp>
#include <string_view>

namespace equirun::opening {

/// Opens `chosen`, which `selector` picked. For "auto", "cpu" or "gpu", a failure falls back to the next best device,
/// with a warning. There is also one if `chosen` stands in for a GPU that cannot be used.
Device open_selected(const DeviceInfo& chosen, std::string_view selector, const DeviceOptions& options);

}  // namespace equirun::opening
