#include "runtime/core/discovery.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "runtime/core/device_state.hpp"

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

Inventory detail::list_devices_for(std::string_view selector) {
  const Backend* only = backend_of(selector);
  if (only == nullptr) return list_devices();
  Inventory inventory;
  append(inventory, *only);
  return inventory;
}

std::unique_ptr<backend::Context> backend::open(const DeviceInfo& info, const DeviceOptions& options) {
  return detail::attempt(info, "open", [&] {
    const Backend* backend = backend_of(info.id);
    unsigned index = 0;
    if (backend == nullptr ||
        std::from_chars(info.id.data() + backend->name.size() + 1, info.id.data() + info.id.size(), index)
                .ec != std::errc{}) {
      throw DeviceError(fmt::format("'{}' is not a device's id", info.id));
    }
    detail::note_driver_use();
    return backend->open(index, options);
  });
}

}  // namespace equirun
