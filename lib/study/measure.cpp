#include "lib/study/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lib/base/parallel.hpp"
#include "lib/base/stopwatch.hpp"
#include "lib/report/writer.hpp"
#include "lib/study/devices.hpp"

namespace equirun::bench {

namespace {

DeviceResult device_result(const DeviceInfo& info, const DeviceOptions& options) {
  const bool cpu = info.type == DeviceType::cpu;
  return {
      .id = info.id,
      .name = info.name,
      .backend = info.backend,
      .platform = info.platform,
      .driver = info.driver,
      .type = std::string(to_string(info.type)),
      .shape = std::string(to_string(options.shape.value_or(info.own_shape()))),
      .compute_units = cpu ? std::min(info.compute_units, thread_count(options.threads)) : info.compute_units,
      .memory_limit = options.memory_limit};
}

}  // namespace

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

double spread(const std::vector<double>& values) {
  const double middle = median(values);
  std::vector<double> distances = values;
  for (double& value : distances) value = std::abs(value - middle);
  return 1.4826 * median(distances) / middle;
}

std::vector<DeviceResult> devices_to_time(const ContextOptions& where, const StudyHooks& hooks) {
  require(where.opening.math == Math::exact, "a time counts only with the known digest, which " OPTION(
                                                 "math=fast") " gives up; time that with 'equirun compare'");
  const auto list = [&](const TakeText& send) {
    for (const auto& [info, shape] : listed_devices(where)) {
      DeviceOptions options = where.device_options();
      if (shape) options.shape = shape;
      require(options.shape != Shape::cpu || info.has_cpu_shape, "{} ({}) runs the gpu shape only", info.id,
              info.name);
      send(report::json_text(to_json(device_result(info, options))));
    }
  };
  std::vector<DeviceResult> devices;
  hooks.isolate(
      list,
      [&](const std::string& line) { devices.push_back(from_json<DeviceResult>(report::Json::parse(line))); },
      0);
  return devices;
}

DeviceOptions options_for(const DeviceResult& device, const ContextOptions& where) {
  DeviceOptions options = where.device_options();
  options.shape = device.shape == "cpu" ? Shape::cpu : Shape::gpu;
  return options;
}

CaseResult describe(const TimedCase& of, Size size) {
  return {.name = of.name,
          .workload = of.workload,
          .size = std::string(size_name(size)),
          .unit = of.unit,
          .expected_digest = stored_digest(of.name, size)};
}

double timed_run(Device& device, Runner& runner) {
  device.finish();
  const Stopwatch stopwatch;
  runner.run();
  device.finish();
  return stopwatch.seconds();
}

KernelResult rate(const report::Step& step, const std::optional<Limits>& limits) {
  if (!limits || step.is_transfer || step.seconds == 0) return {step};
  const auto [seconds, limit] = std::max({std::pair(step.bytes / limits->copy_bytes_per_second, "memory"),
                                          std::pair(step.flops / limits->flops_per_second, "arithmetic"),
                                          std::pair(step.calls * limits->launch_seconds, "launches")},
                                         [](const auto& a, const auto& b) { return a.first < b.first; });
  // Launches that are shorter than their cost leave gaps, which the device's clock does not count.
  return {step, limit, seconds / std::max(step.seconds, step.calls * limits->launch_seconds)};
}

CaseResult measure(Device& device, const TimedCase& of, Size size, const Repeats& repeats,
                   const std::optional<Limits>& limits) {
  CaseResult result = describe(of, size);
  const Input input = of.generate(size);
  result.amount = input.amount;
  const DeviceUsage before = device.usage();
  static_cast<void>(device.take_profile());
  const auto take_profile = [&] {
    std::vector<ProfileEntry> profile = device.take_profile();
    if (limits && !limits->has_clock) profile.clear();
    return profile;
  };
  const std::unique_ptr<Runner> runner = input.open(device);
  const double upload = report::seconds_of(take_profile(), true);

  std::vector<double> walls, kernels, transfers;
  std::vector<ProfileEntry> all;
  Stopwatch spent;
  for (unsigned run = 0; run <= repeats.least || (run <= repeats.most && spent.seconds() < repeats.seconds);
       ++run) {
    runner->reset();
    static_cast<void>(device.take_profile());
    const double wall = timed_run(device, *runner);
    const std::vector<ProfileEntry> profile = take_profile();
    result.digest = runner->digest();
    if (run == 0) result.expected_digest = required_digest(of, size, *runner);
    if (result.digest != result.expected_digest) {
      result.error =
          fmt::format("run {} has digest {}, not {}", run + 1, result.digest, result.expected_digest);
      return result;
    }
    if (run == 0) {  // The warm-up.
      spent.lap();
      continue;
    }
    walls.push_back(wall);
    kernels.push_back(report::seconds_of(profile, false));
    transfers.push_back(report::seconds_of(profile, true));
    all.insert(all.end(), profile.begin(), profile.end());
  }

  result.seconds = {.median = median(walls),
                    .spread = spread(walls),
                    .kernel = median(kernels),
                    .transfer = median(transfers),
                    .compile = device.usage().build_seconds - before.build_seconds,
                    .upload = upload};
  result.samples = walls;
  result.programs_compiled = device.usage().programs_compiled - before.programs_compiled;
  for (const report::Step& step : report::steps_of(all, walls.size()))
    result.kernels.push_back(rate(step, limits));
  return result;
}

}  // namespace equirun::bench
