#pragma once

#include <equirun/runtime/device.hpp>
#include <span>

#include "tools/equirun/console.hpp"

namespace equirun::cli {

/// Both give calls and time by kernel, the costliest first.
void print_profile_table(std::span<const ProfileEntry> profile);
Json profile_json(std::span<const ProfileEntry> profile);

/// Writes Chrome's trace format.
void write_trace(std::span<const ProfileEntry> profile, const std::string& device_name,
                 const std::string& path);

}  // namespace equirun::cli
