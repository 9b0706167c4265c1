#include "tools/equirun/profile_report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "lib/bench/profile.hpp"
#include "lib/store/output_file.hpp"

namespace equirun::cli {

std::string rate_text(double amount, double seconds) {
  return amount > 0 && seconds > 0 ? figure(amount / seconds / 1e9) : "";
}

void print_profile_table(std::span<const ProfileEntry> profile) {
  const double total = bench::seconds_of(profile, false) + bench::seconds_of(profile, true);
  std::vector<std::vector<std::string>> rows{
      {"step", "calls", "total ms", "mean ms", "share", "GB/s", "GFLOP/s"}};
  for (const bench::Step& step : bench::steps_of(profile)) {
    rows.push_back({step.name, grouped(static_cast<std::uint64_t>(step.calls)),
                    fmt::format("{:.3f}", step.seconds * 1e3),
                    fmt::format("{:.3f}", step.seconds * 1e3 / step.calls),
                    total > 0 ? fmt::format("{:.1f}%", 100 * step.seconds / total) : "",
                    rate_text(step.bytes, step.seconds), rate_text(step.flops, step.seconds)});
  }
  print_table("lrrrrrr", rows);
}

Json profile_json(std::span<const DeviceReport> devices) {
  Json steps = Json::array();
  for (std::size_t index = 0; index < devices.size(); ++index) {
    for (const bench::Step& step : bench::steps_of(devices[index].profile)) {
      steps.push_back({{"name", step.name},
                       {"calls", static_cast<std::uint64_t>(step.calls)},
                       {"seconds", step.seconds},
                       {"bytes", step.bytes},
                       {"flops", step.flops},
                       {"device", index}});
    }
  }
  return steps;
}

void write_trace(std::span<const DeviceReport> devices, const std::string& path) {
  constexpr std::array queues{"main queue", "send", "fetch"};
  Json events = Json::array();
  std::size_t process = 0;
  for (const DeviceReport& device : devices) {
    // Perfetto takes one number for one thread, whatever its process.
    const std::size_t first_thread = 1000 * ++process;
    const auto name = [&](const char* kind, std::size_t thread, const std::string& text) {
      events.push_back(
          {{"name", kind}, {"ph", "M"}, {"pid", process}, {"tid", thread}, {"args", {{"name", text}}}});
    };
    name("process_name", first_thread, fmt::format("{} ({})", device.label, device.member.device.name));
    for (std::size_t queue = 0; queue < queues.size(); ++queue)
      name("thread_name", first_thread + queue, queues[queue]);
    for (const ProfileEntry& entry : device.profile) {
      events.push_back({{"name", entry.name},
                        {"cat", entry.is_transfer ? "transfer" : "kernel"},
                        {"ph", "X"},
                        {"pid", process},
                        {"tid", first_thread + (entry.name == queues[1]   ? 1
                                                : entry.name == queues[2] ? 2
                                                                          : 0)},
                        {"ts", static_cast<double>(entry.start_ns) / 1e3},
                        {"dur", static_cast<double>(entry.duration_ns) / 1e3},
                        {"args", {{"bytes", entry.work.bytes}, {"flops", entry.work.flops}}}});
    }
  }
  store::OutputFile file(path);
  file.write(Json{{"traceEvents", events}}.dump());
  file.commit();
}

}  // namespace equirun::cli
