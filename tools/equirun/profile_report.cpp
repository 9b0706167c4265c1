#include "tools/equirun/profile_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "lib/store/output_file.hpp"

namespace equirun::cli {

namespace {

struct Total {
  std::string name;
  std::uint64_t calls = 0;
  double seconds = 0;
};

std::vector<Total> by_name(std::span<const ProfileEntry> profile) {
  std::vector<Total> totals;
  for (const ProfileEntry& entry : profile) {
    auto total =
        std::find_if(totals.begin(), totals.end(), [&](const Total& t) { return t.name == entry.name; });
    if (total == totals.end()) total = totals.insert(total, {entry.name});
    ++total->calls;
    total->seconds += static_cast<double>(entry.duration_ns) * 1e-9;
  }
  std::sort(totals.begin(), totals.end(),
            [](const Total& a, const Total& b) { return a.seconds > b.seconds; });
  return totals;
}

}  // namespace

void print_profile_table(std::span<const ProfileEntry> profile) {
  std::vector<std::vector<std::string>> rows{{"step", "calls", "total ms", "mean ms"}};
  for (const Total& total : by_name(profile)) {
    rows.push_back({total.name, grouped(total.calls), fmt::format("{:.3f}", total.seconds * 1e3),
                    fmt::format("{:.3f}", total.seconds * 1e3 / static_cast<double>(total.calls))});
  }
  print_table("lrrr", rows);
}

Json profile_json(std::span<const DeviceReport> devices) {
  Json steps = Json::array();
  for (std::size_t index = 0; index < devices.size(); ++index) {
    for (const Total& total : by_name(devices[index].profile))
      steps.push_back(
          {{"name", total.name}, {"calls", total.calls}, {"seconds", total.seconds}, {"device", index}});
  }
  return steps;
}

void write_trace(std::span<const DeviceReport> devices, const std::string& path) {
  Json events = Json::array();
  std::size_t process = 0;
  for (const DeviceReport& device : devices) {
    const std::string name = fmt::format("{} ({})", device.label, device.member.device.name);
    events.push_back({{"name", "process_name"}, {"ph", "M"}, {"pid", ++process}, {"args", {{"name", name}}}});
    for (const ProfileEntry& entry : device.profile) {
      const int queue = entry.name == "send" ? 2 : entry.name == "fetch" ? 3 : 1;
      events.push_back({{"name", entry.name},
                        {"ph", "X"},
                        {"pid", process},
                        {"tid", queue},
                        {"ts", static_cast<double>(entry.start_ns) / 1e3},
                        {"dur", static_cast<double>(entry.duration_ns) / 1e3}});
    }
  }
  store::OutputFile file(path);
  file.write(Json{{"traceEvents", events}}.dump());
  file.commit();
}

}  // namespace equirun::cli
