// Which device a selector means.
#include "lib/compute/opening/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lib/base/ascii.hpp"
#include "lib/compute/opening/opening.hpp"
#include "lib/compute/opening/speed.hpp"
#include "runtime/core/discovery.hpp"

namespace equirun {

namespace {

using Devices = std::vector<DeviceInfo>;

std::string names_of(const Devices& devices) {
  std::string text;
  for (const DeviceInfo& device : devices) {
    text += fmt::format("{}{} ({})", text.empty() ? "" : ", ", device.id, device.name);
  }
  return text;
}

bool is_kind(std::string_view wanted) {
  return wanted == "auto" || wanted == "cpu" || wanted == "gpu";
}

bool is_of_kind(const DeviceInfo& device, std::string_view kind) {
  return kind == "auto" || kind == to_string(device.type);
}

/// Higher is better. It decides among the drivers of one device, and among devices of about the same speed.
/// CUDA beats OpenCL, and a CPU driver that emulates a GPU comes last.
auto preference(const DeviceInfo& device) {
  const unsigned units_of_a_core = device.family == GpuFamily::intel ? 8 : 1;
  return std::tuple(device.type == DeviceType::gpu, device.backend != "opencl", !device.shares_host_memory,
                    device.has_cpu_shape, device.compute_units / units_of_a_core);
}

/// A geometric mean, since some workloads are bound by arithmetic and others by memory.
double speed_of(const DeviceInfo& device) {
  return std::sqrt(device.flops * device.bytes_per_second);
}

/// Whether `rival` is faster by more than noise. False if either cannot be timed, which opening it then explains.
bool is_faster(DeviceInfo& rival, DeviceInfo& best, const DeviceOptions& options) {
  constexpr double margin = 1.25;
  constexpr double most_speed_of_a_core = 1e11;  // 350 GFLOP/s with 30 GB/s.
  try {
    opening::measure_speed(best, options);
    const double needed = margin * speed_of(best);
    const bool is_untimed_cpu = rival.type == DeviceType::cpu && rival.flops == 0;
    if (is_untimed_cpu && needed > most_speed_of_a_core * opening::usable_units(rival, options)) return false;
    opening::measure_speed(rival, options);
    return speed_of(rival) > needed;
  } catch (const Error&) {
    return false;
  }
}

/// Takes devices out of a list, the fastest first. It probes and times only those that could be next.
class Ranking {
 public:
  Ranking(Devices devices, const DeviceOptions& options) : left_(std::move(devices)), options_(options) {
    std::ranges::stable_sort(left_, std::greater(), preference);
  }

  /// Nothing if all that are left fail their probe.
  std::optional<DeviceInfo> take_fastest() {
    std::optional<DeviceInfo> best;
    Devices ranked;
    for (DeviceInfo device : Devices(left_)) {
      if (std::ranges::any_of(ranked, [&](const DeviceInfo& other) { return same_hardware(other, device); }))
        continue;
      const bool has_speed = device.flops != 0;
      if (!best || is_faster(device, *best, options_)) {
        if (!has_speed && drop_if_inexact(device)) continue;
        best = device;
      }
      ranked.push_back(device);
    }
    if (best) drop(*best);
    return best;
  }

  /// Also under its other drivers.
  void drop_hardware(const DeviceInfo& device) {
    std::erase_if(left_, [&](const DeviceInfo& other) { return same_hardware(other, device); });
  }

  /// Warns of each device that was passed over.
  void warn_of_inexact(const Devices& used) const {
    for (const std::string& failure : failures_) {
      if (options_.warn) options_.warn(fmt::format("{}; using {} instead", failure, names_of(used)));
    }
  }

 private:
  void drop(const DeviceInfo& device) {
    std::erase_if(left_, [&](const DeviceInfo& other) { return other.id == device.id; });
  }

  bool drop_if_inexact(const DeviceInfo& device) {
    std::string failure;
    try {
      failure = opening::why_inexact(device, options_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): opening the device reports it.
    }
    if (failure.empty()) return false;
    failures_.push_back(failure);
    drop(device);
    return true;
  }

  Devices left_;
  const DeviceOptions& options_;
  std::vector<std::string> failures_;
};

/// If all fail their probe, this gives one for opening to refuse.
DeviceInfo fastest_of(const Devices& devices, const DeviceOptions& options) {
  if (devices.size() == 1) return devices.front();
  Ranking ranking(devices, options);
  const std::optional<DeviceInfo> fastest = ranking.take_fastest();
  if (!fastest) return std::ranges::max(devices, {}, preference);
  ranking.warn_of_inexact({*fastest});
  return *fastest;
}

/// Opens the best other device of that kind, with a warning. If none opens, throws `failure`.
Device open_next_best(const DeviceInfo& failed, Message failure, std::string_view kind,
                      const DeviceOptions& options) {
  Devices others = list_devices().devices;
  std::erase_if(others,
                [&](const DeviceInfo& other) { return other.id == failed.id || !is_of_kind(other, kind); });
  Ranking ranking(others, options);
  while (const std::optional<DeviceInfo> other = ranking.take_fastest()) {
    try {
      Device device(*other, options);
      if (options.warn)
        options.warn(fmt::format("{}; using {} instead", failure.c_str(), names_of({*other})));
      return device;
    } catch (const DeviceError& error) {
      failure = fmt::format("{}; {}", failure.marked(), error.message().marked());
    }
  }
  throw DeviceError(failure);
}

/// Warns if `chosen` stands in for a GPU that cannot be used: as a CPU for any, or as the same card under OpenCL.
void warn_of_absent_gpus(const DeviceInfo& chosen, std::string_view wanted, const DeviceOptions& options) {
  const bool no_gpu = wanted == "auto" && chosen.type != DeviceType::gpu;
  const bool no_cuda = (wanted == "auto" || wanted == "gpu" || wanted == "all") &&
                       chosen.type == DeviceType::gpu && chosen.backend == "opencl";
  if (!no_gpu && !no_cuda) return;
  const std::string same_card = fmt::format("{}, {},", detail::absent_gpu, chosen.name);
  for (const Absence& absence : list_devices().absences) {
    if (!absence.reason.starts_with(no_gpu ? detail::absent_gpu : same_card)) continue;
    options.warn(
        fmt::format("{} ({}); using {} instead", absence.reason, absence.remedy, names_of({chosen})));
    if (no_cuda) return;
  }
}

[[noreturn]] void throw_missing(const Inventory& inventory, std::string_view selector) {
  std::string message =
      selector == "auto" ? "no device found" : fmt::format("no device matches '{}'", selector);
  if (!inventory.devices.empty()) message += "; there is " + names_of(inventory.devices);
  for (const Absence& absence : inventory.absences) {
    message += fmt::format(". {}: {}; {}", absence.backend, absence.reason, absence.remedy);
  }
  throw DeviceError(message);
}

}  // namespace

std::vector<DeviceInfo> physical_devices(const Inventory& inventory, const DeviceOptions& options) {
  Ranking ranking(inventory.devices, options);
  Devices distinct;
  while (const std::optional<DeviceInfo> next = ranking.take_fastest()) {
    ranking.drop_hardware(*next);
    distinct.push_back(*next);
  }
  if (!distinct.empty()) ranking.warn_of_inexact(distinct);
  return distinct;
}

DeviceInfo select_device(const Inventory& inventory, std::string_view selector,
                         const DeviceOptions& options) {
  const std::string wanted = io::to_lower(selector);
  const bool by_kind = is_kind(wanted);
  Devices matches;
  for (const DeviceInfo& device : inventory.devices) {
    if (device.id == wanted) return device;
    const bool match =
        by_kind ? is_of_kind(device, wanted)
                : io::to_lower(device.name + '\n' + device.platform).find(wanted) != std::string::npos;
    if (match) matches.push_back(device);
  }
  if (matches.empty()) throw_missing(inventory, selector);
  if (!by_kind && matches.size() > 1) {
    throw InputError(fmt::format("'{}' matches several devices: {}", selector, names_of(matches)));
  }
  return fastest_of(matches, options);
}

DeviceInfo find_device(std::string_view selector, const DeviceOptions& options) {
  return select_device(detail::list_devices_for(selector), selector, options);
}

Device opening::open_selected(const DeviceInfo& chosen, std::string_view selector,
                              const DeviceOptions& options) {
  const std::string wanted = io::to_lower(selector);
  if (options.warn) warn_of_absent_gpus(chosen, wanted, options);
  try {
    return Device(chosen, options);
  } catch (const DeviceError& error) {
    if (!is_kind(wanted)) throw;
    return open_next_best(chosen, error.message(), wanted, options);
  }
}

Device::Device(std::string_view selector, const DeviceOptions& options)
    : Device(opening::open_selected(find_device(selector, options), selector, options)) {}

}  // namespace equirun
