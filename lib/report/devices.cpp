// What each device of a run did.
#include "lib/compute/distributed/communicator.hpp"
#include "lib/report/writer.hpp"

namespace equirun {

void pack(distributed::MessageBuffer& buffer, ProfileEntry& entry) {
  buffer.serialize(entry.name, entry.start_ns, entry.duration_ns, entry.is_transfer, entry.work.bytes,
                   entry.work.flops);
}

namespace {

void print_team(report::Writer& out, std::span<const DeviceReport> devices) {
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
  out.table(ranked ? "rlllrrrl" : "llrrrl", rows);
  if (!idle.empty()) {
    out.print("Idle: {}. {}\n", fmt::join(idle, ", "),
              devices.front().member.speed
                  ? "The job is no faster with more devices, by the speeds measured; " OPTION(
                        "split=even") " uses all."
                  : "The work has too few parts for all the devices.");
  }
  out.print("\n");
}

}  // namespace

std::vector<DeviceReport> report_devices(Team* team) {
  if (team == nullptr) return {};
  std::vector<std::pair<DeviceUsage, std::vector<ProfileEntry>>> found;
  for (Device& device : team->devices()) found.emplace_back(device.usage(), device.take_profile());
  found = team->ranks().internals().join(std::move(found));
  std::vector<DeviceReport> reports;
  for (auto& [usage, profile] : found) {
    const TeamMember& member = team->members()[reports.size()];
    reports.push_back(
        {member, usage, std::move(profile),
         member.device.id + (team->ranks().count() > 1 ? fmt::format(" of rank {}", member.rank) : "")});
  }
  return reports;
}

Summary describe(std::span<const DeviceReport> devices) {
  const DeviceReport reference{{.device = {.id = "reference",
                                           .name = "double-precision C++",
                                           .backend = "reference",
                                           .driver = "none"},
                                .share = 1}};
  report::Writer out;
  report::Json& list = out.json["devices"];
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
  if (devices.size() > 1) {
    print_team(out, devices);
  } else if (devices.empty()) {
    out.print("Device  {} ({})\n", reference.member.device.id, reference.member.device.name);
  } else {
    const TeamMember& only = devices[0].member;
    out.print("Device  {} ({}), {} shape, {}\n", only.device.id, only.device.name, to_string(only.shape),
              size_text(devices[0].usage.peak_memory_bytes));
  }
  return out.summary();
}

}  // namespace equirun
