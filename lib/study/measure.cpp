#include "lib/study/measure.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/parallel.hpp"
#include "lib/base/stopwatch.hpp"
#include "lib/study/statistics.hpp"

namespace equirun::bench {

DeviceResult describe(const DeviceInfo& info, const DeviceOptions& options) {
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

CaseResult describe(const Case& of, Size size) {
  return {.name = std::string(of.name),
          .workload = std::string(of.workload),
          .size = std::string(to_string(size)),
          .unit = std::string(of.unit),
          .expected_digest = std::string(by_size(size, of.digests))};
}

double timed_run(Device& device, Job& job) {
  device.finish();
  const Stopwatch stopwatch;
  job.run();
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

CaseResult measure(Device& device, const Case& of, Size size, const Repeats& repeats,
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
  const std::unique_ptr<Job> job = input.open(device);
  const double upload = report::seconds_of(take_profile(), true);

  std::vector<double> walls, kernels, transfers;
  std::vector<ProfileEntry> all;
  Stopwatch spent;
  for (unsigned run = 0; run <= repeats.least || (run <= repeats.most && spent.seconds() < repeats.seconds);
       ++run) {
    job->reset();
    static_cast<void>(device.take_profile());
    const double wall = timed_run(device, *job);
    const std::vector<ProfileEntry> profile = take_profile();
    result.digest = job->digest();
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
