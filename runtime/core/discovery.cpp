#include "runtime/core/discovery.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "runtime/core/backend.hpp"
#include "runtime/core/fork.hpp"

namespace equirun {

namespace {

struct Backend {
  std::string_view name;
  void (*list)(Inventory& inventory);
  std::unique_ptr<backend::Context> (*open)(unsigned index, const DeviceOptions& options);
};

constexpr std::array backends{Backend{"opencl", opencl::list, opencl::open},
                              Backend{"cuda", cuda::list, cuda::open}};

void append(Inventory& inventory, const Backend& backend) {
  detail::note_driver_use();
  Inventory found;
  backend.list(found);
  for (std::size_t index = 0; index < found.devices.size(); ++index) {
    DeviceInfo& device = inventory.devices.emplace_back(found.devices[index]);
    device.backend = backend.name;
    if (device.id.empty()) device.id = fmt::format("{}:{}", backend.name, index);
  }
  for (Absence& absence : found.absences) {
    absence.backend = backend.name;
    inventory.absences.push_back(absence);
  }
}

const Backend* backend_of(std::string_view id) {
  for (const auto& backend : backends) {
    if (id.starts_with(std::string(backend.name) + ':')) return &backend;
  }
  return nullptr;
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::string describe(const std::vector<DeviceInfo>& devices) {
  std::string text;
  for (const DeviceInfo& device : devices) {
    text += fmt::format("{}{} ({})", text.empty() ? "" : ", ", device.id, device.name);
  }
  return text;
}

/// Higher is better. CUDA beats OpenCL on the same card, and a CPU driver that emulates a GPU comes last.
auto preference(const DeviceInfo& device) {
  return std::tuple(device.type == DeviceType::gpu, device.backend != "opencl", device.has_cpu_shape,
                    device.compute_units);
}

bool is_kind(std::string_view wanted) {
  return wanted == "auto" || wanted == "cpu" || wanted == "gpu";
}

bool is_of_kind(const DeviceInfo& device, std::string_view kind) {
  return kind == "auto" || kind == to_string(device.type);
}

/// Opens the best other device of that kind, with a warning. If none opens, throws `failure`.
Device open_next_best(const DeviceInfo& failed, std::string failure, std::string_view kind,
                      const DeviceOptions& options) {
  std::vector<DeviceInfo> others = list_devices().devices;
  std::ranges::stable_sort(others, std::greater(), preference);
  for (const DeviceInfo& other : others) {
    if (other.id == failed.id || !is_of_kind(other, kind)) continue;
    try {
      Device device(other, options);
      if (options.warn) options.warn(fmt::format("{}; using {} instead", failure, describe({other})));
      return device;
    } catch (const DeviceError& error) {
      failure += fmt::format("; {}", error.what());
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
        fmt::format("{} ({}); using {} instead", absence.reason, absence.remedy, describe({chosen})));
    if (no_cuda) return;
  }
}

[[noreturn]] void throw_missing(const Inventory& inventory, std::string_view selector) {
  std::string message =
      selector == "auto" ? "no device found" : fmt::format("no device matches '{}'", selector);
  if (!inventory.devices.empty()) message += "; there is " + describe(inventory.devices);
  for (const Absence& absence : inventory.absences) {
    message += fmt::format(". {}: {}; {}", absence.backend, absence.reason, absence.remedy);
  }
  throw DeviceError(message);
}

}  // namespace

std::string_view to_string(DeviceType type) {
  if (type == DeviceType::cpu) return "cpu";
  return type == DeviceType::gpu ? "gpu" : "other";
}

std::string_view to_string(Shape shape) {
  return shape == Shape::cpu ? "cpu" : "gpu";
}

Inventory list_devices() {
  Inventory inventory;
  for (const auto& backend : backends) append(inventory, backend);
  return inventory;
}

bool same_hardware(const DeviceInfo& a, const DeviceInfo& b) {
  if (!a.hardware.empty() && !b.hardware.empty()) return a.hardware == b.hardware;
  return a.id == b.id || (a.name == b.name && a.platform != b.platform);
}

std::vector<DeviceInfo> physical_devices(const Inventory& inventory, const DeviceOptions& /*options*/) {
  std::vector<DeviceInfo> all = inventory.devices;
  std::ranges::stable_sort(all, std::greater(), preference);
  std::vector<DeviceInfo> distinct;
  for (const DeviceInfo& device : all) {
    if (std::ranges::none_of(distinct, [&](const DeviceInfo& kept) { return same_hardware(kept, device); }))
      distinct.push_back(device);
  }
  return distinct;
}

DeviceInfo select_device(const Inventory& inventory, std::string_view selector,
                         const DeviceOptions& /*options*/) {
  const std::string wanted = lower(selector);
  const bool by_kind = is_kind(wanted);
  std::vector<DeviceInfo> matches;
  for (const DeviceInfo& device : inventory.devices) {
    if (device.id == wanted) return device;
    const bool match = by_kind
                           ? is_of_kind(device, wanted)
                           : lower(device.name + '\n' + device.platform).find(wanted) != std::string::npos;
    if (match) matches.push_back(device);
  }
  if (matches.empty()) throw_missing(inventory, selector);
  if (!by_kind && matches.size() > 1) {
    throw InputError(fmt::format("'{}' matches several devices: {}", selector, describe(matches)));
  }
  return std::ranges::max(matches, {}, preference);
}

DeviceInfo find_device(std::string_view selector, const DeviceOptions& options) {
  const Backend* only = backend_of(selector);
  if (only == nullptr) return select_device(list_devices(), selector, options);
  Inventory inventory;
  append(inventory, *only);
  return select_device(inventory, selector, options);
}

Device detail::open_selected(const DeviceInfo& chosen, std::string_view selector,
                             const DeviceOptions& options) {
  const std::string wanted = lower(selector);
  if (options.warn) warn_of_absent_gpus(chosen, wanted, options);
  try {
    return Device(chosen, options);
  } catch (const DeviceError& error) {
    if (!is_kind(wanted)) throw;
    return open_next_best(chosen, error.what(), wanted, options);
  }
}

std::unique_ptr<backend::Context> backend::open(const DeviceInfo& info, const DeviceOptions& options) {
  const Backend* backend = backend_of(info.id);
  unsigned index = 0;
  if (backend == nullptr ||
      std::from_chars(info.id.data() + backend->name.size() + 1, info.id.data() + info.id.size(), index).ec !=
          std::errc{}) {
    throw DeviceError(fmt::format("'{}' is not a device's id", info.id));
  }
  detail::note_driver_use();
  return backend->open(index, options);
}

}  // namespace equirun
