// What each device of a run did.
#pragma once

#include <equirun/team.hpp>

#include "tools/equirun/console.hpp"

namespace equirun::cli {

struct DeviceReport {
  TeamMember member;
  DeviceUsage usage;
  std::vector<ProfileEntry> profile;
  std::string label;  ///< Its id, and with several ranks whose it is.
};

/// Of every rank, each of which calls this.
std::vector<DeviceReport> report_devices(Team& team);

/// The devices compile side by side, so this is the longest time.
double build_seconds(std::span<const DeviceReport> devices);

/// With no devices, both stand for the reference.
Json devices_json(std::span<const DeviceReport> devices);
void print_devices(std::span<const DeviceReport> devices);

/// Each gives all the ids or names, or the reference's.
std::string device_ids(std::span<const DeviceReport> devices);
std::string device_names(std::span<const DeviceReport> devices);

}  // namespace equirun::cli
