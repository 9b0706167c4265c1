#include "lib/report/profile.hpp"

#include <algorithm>
#include <array>

#include "lib/data/store/output_file.hpp"
#include "lib/report/writer.hpp"

namespace equirun::report {

std::vector<Step> steps_of(std::span<const ProfileEntry> profile, std::size_t runs) {
  std::vector<Step> steps;
  for (const ProfileEntry& entry : profile) {
    auto step = std::ranges::find(steps, entry.name, &Step::name);
    if (step == steps.end()) step = steps.insert(step, {entry.name, entry.is_transfer});
    step->calls += 1;
    step->seconds += static_cast<double>(entry.duration_ns) / 1e9;
    step->bytes += static_cast<double>(entry.work.bytes);
    step->flops += static_cast<double>(entry.work.flops);
  }
  for (Step& step : steps) {
    for (double* total : {&step.calls, &step.seconds, &step.bytes, &step.flops})
      *total /= static_cast<double>(runs);
  }
  std::ranges::stable_sort(steps, std::greater(), &Step::seconds);
  return steps;
}

double seconds_of(std::span<const ProfileEntry> profile, bool transfers) {
  std::uint64_t total_ns = 0;
  for (const ProfileEntry& entry : profile)
    total_ns += entry.is_transfer == transfers ? entry.duration_ns : 0;
  return static_cast<double>(total_ns) / 1e9;
}

std::string rate_text(double amount, double seconds) {
  return amount > 0 && seconds > 0 ? figure(amount / seconds / 1e9) : "";
}

}  // namespace equirun::report

namespace equirun {

Summary describe_profile(std::span<const DeviceReport> devices) {
  report::Writer out;
  report::Json& steps = out.json["profile"] = report::Json::array();
  for (const DeviceReport& device : devices) {
    const double total = report::seconds_of(device.profile, false) + report::seconds_of(device.profile, true);
    std::vector<std::vector<std::string>> rows{
        {"step", "calls", "total ms", "mean ms", "share", "GB/s", "GFLOP/s"}};
    for (const report::Step& step : report::steps_of(device.profile)) {
      const auto calls = static_cast<std::uint64_t>(step.calls);
      rows.push_back({step.name, grouped(calls), fmt::format("{:.3f}", step.seconds * 1e3),
                      fmt::format("{:.3f}", step.seconds * 1e3 / step.calls),
                      total > 0 ? fmt::format("{:.1f}%", 100 * step.seconds / total) : "",
                      report::rate_text(step.bytes, step.seconds),
                      report::rate_text(step.flops, step.seconds)});
      steps.push_back({{"name", step.name},
                       {"calls", calls},
                       {"seconds", step.seconds},
                       {"bytes", step.bytes},
                       {"flops", step.flops},
                       {"device", &device - devices.data()}});
    }
    out.print("\nProfile of {}, {} shape:\n", device.label, to_string(device.member.shape));
    out.table("lrrrrrr", rows);
  }
  return out.summary();
}

void write_trace(std::span<const DeviceReport> devices, const std::string& path) {
  constexpr std::array queues{"main queue", "send", "fetch"};
  report::Json events = report::Json::array();
  std::size_t process = 0;
  for (const DeviceReport& device : devices) {
    // Perfetto needs thread ids that are unique across processes.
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
  file.write(report::Json{{"traceEvents", events}}.dump());
  file.commit();
}

}  // namespace equirun
