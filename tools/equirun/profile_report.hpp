#pragma once

#include "tools/equirun/device_report.hpp"

namespace equirun::cli {

/// Both give calls, time and work by kernel, the costliest first.
void print_profile_table(std::span<const ProfileEntry> profile);
Json profile_json(std::span<const DeviceReport> devices);

/// Writes Chrome's trace format. Each device has its own clock, which starts at its first step.
void write_trace(std::span<const DeviceReport> devices, const std::string& path);

/// Billions a second, or nothing if either number is 0.
std::string rate_text(double amount, double seconds);

}  // namespace equirun::cli
