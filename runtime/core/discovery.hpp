#pragma once

#include <equirun/runtime/device.hpp>
#include <string_view>

namespace equirun::detail {

/// The start of Absence::reason when the unusable device is a GPU.
constexpr std::string_view absent_gpu = "a GPU";

/// Like list_devices(), but if `selector` starts as an id does, this starts that back end alone.
Inventory list_devices_for(std::string_view selector);

}  // namespace equirun::detail
