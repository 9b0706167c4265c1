#include "lib/compute/opening/speed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <sstream>

#include "lib/base/parallel.hpp"
#include "lib/base/stopwatch.hpp"
#include "lib/compute/opening/group_size.hpp"
#include "lib/compute/opening/limit_kernels.hpp"
#include "lib/compute/opening/probe_cache.hpp"

namespace equirun::opening {

namespace {

constexpr unsigned timed_chains = 6;
constexpr std::uint64_t least_copy_bytes = 256 << 10, most_copy_bytes = 64 << 20;

struct Timing {
  double amount;
  double seconds;
};

/// The best of three launches, of which the first may compile. `launch` returns the amount of its work.
Timing best_timing(Device& device, const std::function<double()>& launch) {
  Timing best{0, INFINITY};
  for (int run = 0; run < 3; ++run) {
    device.finish();
    const Stopwatch stopwatch;
    best.amount = launch();
    device.finish();
    best.seconds = std::min(best.seconds, stopwatch.seconds());
  }
  return best;
}

/// The amount in a second. The work doubles until it takes far longer than the least, whose time is mostly latency,
/// or the wait for another program's turn on the device.
double peak_rate(std::size_t most_scale, const std::function<Timing(std::size_t scale)>& time_at) {
  Timing timing = time_at(1);
  const double enough_seconds = std::clamp(4 * timing.seconds, 0.005, 0.05);
  for (std::size_t scale = 2; scale <= most_scale && timing.seconds < enough_seconds; scale *= 2)
    timing = time_at(scale);
  return timing.amount / timing.seconds;
}

template <class T>
Buffer<T> zeroed(Device& device, std::size_t count) {
  Buffer<T> buffer = device.allocate<T>(count);
  device.zero(buffer.view());
  return buffer;
}

double time_fma(Device& device, const bench::LimitKernels& kernels) {
  constexpr std::size_t filling_groups = 16;  // For each unit. Beyond that, the loop grows instead.
  const std::size_t units = usable_units(device.info(), device.options());
  return peak_rate(1 << 20, [&](std::size_t scale) {
    const std::size_t groups = std::min(scale, filling_groups);
    Buffer<float> totals = zeroed<float>(device, units * groups * kernels.group_floats());
    const auto steps = static_cast<std::uint32_t>(32 * scale / groups);
    return best_timing(device, [&] { return kernels.count_by_fma(steps, totals); });
  });
}

double time_copy(Device& device, const bench::LimitKernels& kernels, std::uint64_t most_bytes) {
  most_bytes = std::min({most_bytes, device.memory_budget() / 2, device.info().max_buffer_bytes});
  return peak_rate(most_bytes / least_copy_bytes, [&](std::size_t scale) {
    const std::size_t words = scale * least_copy_bytes / sizeof(std::uint32_t);
    Buffer<std::uint32_t> from = zeroed<std::uint32_t>(device, words);
    Buffer<std::uint32_t> to = zeroed<std::uint32_t>(device, words);
    return best_timing(device, [&] {
      kernels.copy(from, to);
      return 2.0 * static_cast<double>(scale * least_copy_bytes);
    });
  });
}

}  // namespace

unsigned usable_units(const DeviceInfo& info, const DeviceOptions& options) {
  const unsigned units = std::max(info.compute_units, 1U);
  return info.type == DeviceType::cpu ? std::min(units, thread_count(options.threads)) : units;
}

void measure_speed(DeviceInfo& info, const DeviceOptions& options) {
  if (info.flops != 0) return;
  fit_group_size(info, options);
  const std::uint64_t copy_bytes = options.memory_limit == 0
                                       ? most_copy_bytes
                                       : std::min(std::bit_floor(options.memory_limit / 2), most_copy_bytes);
  const auto time = [&](Device& device) {
    const bench::LimitKernels kernels(device, timed_chains);
    std::string rates;
    device.within_free_memory([&] {
      const double flops = time_fma(device, kernels);
      rates = fmt::format("{:.0f} {:.0f}", flops, time_copy(device, kernels, copy_bytes));
    });
    return Answer{true, rates};
  };
  const Probe probe{bench::LimitKernels::source_for(info, timed_chains),
                    fmt::format("{} units, {} bytes", usable_units(info, options), copy_bytes), time};
  const DeviceOptions in_own_shape{.threads = options.threads, .cache_directory = options.cache_directory};
  std::istringstream(answer_of(probe, info, in_own_shape).detail) >> info.flops >> info.bytes_per_second;
}

void size_launches(DeviceInfo& info, const DeviceOptions& options) {
  const std::uint64_t usual = DeviceInfo().launch_work;
  // A CPU has no watchdog, and NVIDIA's slowest multiprocessor is fast enough.
  if (info.launch_work != usual || info.type == DeviceType::cpu || info.family == GpuFamily::nvidia) return;
  measure_speed(info, options);
  // The slowest kernels take 12 times as long as the work does at the peak rate, so they end within half a second.
  constexpr double seconds_at_peak = 0.04;
  constexpr std::uint64_t least = 1 << 24;  // Below that of any real GPU, in case the timing was disturbed.
  const double fitting = info.flops / 2 / usable_units(info, options) * seconds_at_peak;
  info.launch_work = std::clamp(std::bit_floor(static_cast<std::uint64_t>(fitting)), least, usual);
}

}  // namespace equirun::opening
