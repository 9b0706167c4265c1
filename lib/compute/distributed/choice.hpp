#pragma once

#include <equirun/team.hpp>

namespace equirun::team {

/// Like open_devices, for what find_devices made of `selector`. If that left the choice of one device to us, one that
/// does not open gives way to the next best, with a warning.
std::vector<Device> open_chosen(std::span<const ChosenDevice> chosen, std::string_view selector,
                                DeviceOptions options, const Ranks& ranks);

}  // namespace equirun::team
