#include "tests/support/devices.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <iostream>

#include "tests/support/skip.hpp"

namespace equirun::test {

namespace {

Inventory announce_devices() {
  Inventory inventory = list_devices();
  if (const char* only = std::getenv("EQUIRUN_TEST_ON")) inventory.devices = {select_device(inventory, only)};
  for (const DeviceInfo& device : inventory.devices)
    std::cout << "Running on " << device.id << ", " << device.name << '\n';
  for (const Absence& absence : inventory.absences) skip(absence.backend + ": " + absence.reason);
  return inventory;
}

}  // namespace

const std::vector<DeviceInfo>& tested_devices() {
  static const Inventory inventory = announce_devices();
  REQUIRE_FALSE(inventory.devices.empty());
  return inventory.devices;
}

void on_every_device(const std::function<void(Device&)>& body, DeviceOptions options) {
  // Asking PoCL for a binary to cache makes it compile twice, and it has a cache of its own.
  if (!options.cache_directory) options.cache_directory = "";
  for (const DeviceInfo& info : tested_devices()) {
    for (const Shape shape : {Shape::cpu, Shape::gpu}) {
      if (shape == Shape::cpu && info.own_shape() != Shape::cpu) continue;
      const std::string where = info.id + ", " + std::string(to_string(shape)) + " shape";
      INFO(where);
      options.shape = shape;
      Device device(info, options);
      body(device);
    }
  }
}

void skip_on(const Device& device, std::string_view reason) {
  skip(fmt::format("\"{}\" on {}, {} shape: {}", doctest::getContextOptions()->currentTest->m_name,
                   device.info().id, to_string(device.shape()), reason));
}

bool skips_slow_shape(const Device& device) {
  const bool slow = device.info().type == DeviceType::cpu && device.shape() == Shape::gpu;
  if (slow) skip_on(device, "a CPU would take too long");
  return slow;
}

bool full_run() {
  return std::getenv("EQUIRUN_TEST_FULL") != nullptr;
}

}  // namespace equirun::test
