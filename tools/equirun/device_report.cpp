#include "tools/equirun/device_report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "lib/io/diagnostics.hpp"
#include "lib/team/group.hpp"

namespace equirun {

void pack(team::Parcel& parcel, ProfileEntry& entry) {
  parcel.carry(entry.name, entry.start_ns, entry.duration_ns, entry.is_transfer, entry.work.bytes,
               entry.work.flops);
}

namespace cli {

namespace {

std::string joined_or(std::span<const DeviceReport> devices, std::string DeviceInfo::*field,
                      const char* without) {
  std::vector<std::string_view> values;
  for (const DeviceReport& device : devices) values.emplace_back(device.member.device.*field);
  return devices.empty() ? without : fmt::format("{}", fmt::join(values, ","));
}

void print_team(std::span<const DeviceReport> devices) {
  const bool ranked = devices.back().member.rank > 0;
  std::vector<std::vector<std::string>> rows{
      {"rank", "host", "device", "shape", "speed", "work", "memory", "name"}};
  std::vector<std::string> idle;
  for (const auto& [member, usage, profile, label] : devices) {
    rows.push_back({std::to_string(member.rank), io::printable(member.host), member.device.id,
                    std::string(to_string(member.shape)),
                    member.speed ? fmt::format("{:.2g}", *member.speed) : "-",
                    member.share == 0 ? "idle" : fmt::format("{:.1f}%", 100 * member.share),
                    size_text(usage.peak_memory_bytes), member.device.name});
    if (member.share == 0) idle.push_back(label);
  }
  for (auto& row : rows) row.erase(row.begin(), row.begin() + (ranked ? 0 : 2));
  print_table(ranked ? "rlllrrrl" : "llrrrl", rows);
  if (!idle.empty()) {
    fmt::print(
        "Idle: {}. {}\n", fmt::join(idle, ", "),
        devices.front().member.speed
            ? "The job is no faster with more devices, by the speeds measured; '--split even' uses all."
            : "The work has too few parts for all the devices.");
  }
  fmt::print("\n");
}

}  // namespace

std::vector<DeviceReport> report_devices(Team& team) {
  std::vector<std::pair<DeviceUsage, std::vector<ProfileEntry>>> found;
  for (Device& device : team.devices()) found.emplace_back(device.usage(), device.take_profile());
  found = team.ranks().internals().join(std::move(found));
  std::vector<DeviceReport> reports;
  for (auto& [usage, profile] : found) {
    const TeamMember& member = team.members()[reports.size()];
    reports.push_back(
        {member, usage, std::move(profile),
         member.device.id + (team.ranks().count() > 1 ? fmt::format(" of rank {}", member.rank) : "")});
  }
  return reports;
}

double build_seconds(std::span<const DeviceReport> devices) {
  double longest = 0;
  for (const DeviceReport& device : devices) longest = std::max(longest, device.usage.build_seconds);
  return longest;
}

std::string device_ids(std::span<const DeviceReport> devices) {
  return joined_or(devices, &DeviceInfo::id, "reference");
}

std::string device_names(std::span<const DeviceReport> devices) {
  return joined_or(devices, &DeviceInfo::name, "double-precision C++");
}

Json devices_json(std::span<const DeviceReport> devices) {
  const DeviceReport reference{
      {.device = {.id = device_ids({}), .name = device_names({}), .backend = "reference", .driver = "none"},
       .share = 1}};
  Json list = Json::array();
  for (const auto& [member, usage, profile, label] : devices.empty() ? std::span(&reference, 1) : devices) {
    list.push_back({{"id", member.device.id},
                    {"name", member.device.name},
                    {"backend", member.device.backend},
                    {"driver", member.device.driver},
                    {"shape", devices.empty() ? "none" : to_string(member.shape)},
                    {"peak_memory_bytes", usage.peak_memory_bytes},
                    {"rank", member.rank},
                    {"share", member.share},
                    {"idle", member.share == 0}});
    if (devices.size() > 1) list.back()["host"] = member.host;
    if (member.speed) list.back()["speed"] = *member.speed;
  }
  return list;
}

void print_devices(std::span<const DeviceReport> devices) {
  if (devices.size() > 1) return print_team(devices);
  fmt::print("Device  {} ({}){}\n", device_ids(devices), device_names(devices),
             devices.empty() ? ""
                             : fmt::format(", {} shape, {}", to_string(devices[0].member.shape),
                                           size_text(devices[0].usage.peak_memory_bytes)));
}

}  // namespace cli

}  // namespace equirun
