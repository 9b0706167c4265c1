#include <equirun/check.hpp>
#include <equirun/study.hpp>

#include "lib/report/writer.hpp"

namespace equirun {

Summary describe_devices() {
  const Inventory inventory = list_devices();
  Inventory opened;
  std::vector<CheckResult> probes;
  for (const DeviceInfo& info : inventory.devices) {
    try {
      Device device(info);
      opened.devices.push_back(info);
      probes.push_back(probe_arithmetic(device));
    } catch (const DeviceError& error) {
      probes.push_back({"arithmetic", false, error.what()});
    }
  }

  report::Writer out{.json = {{"devices", report::Json::array()}, {"missing", report::Json::array()}}};
  if (inventory.devices.empty()) out.print("No device.\n");
  for (std::size_t index = 0; index < probes.size(); ++index) {
    const DeviceInfo& device = inventory.devices[index];
    const bool is_default = !opened.devices.empty() && device.id == select_device(opened, "auto").id;
    out.print("{}{:<9} {}{}\n", index == 0 ? "" : "\n", device.id, device.name,
              is_default ? "  (default)" : "");
    out.print("{:9} {}, driver {}\n", "", device.platform, device.driver);
    out.print("{:9} {}, {} compute units, {}\n", "", to_string(device.type), device.compute_units,
              size_text(device.memory_bytes));
    out.print("{:9} same bits: {}\n", "", probes[index].passed ? "yes" : "no; " + probes[index].detail);
    out.json["devices"].push_back({{"id", device.id},
                                   {"name", device.name},
                                   {"backend", device.backend},
                                   {"type", to_string(device.type)},
                                   {"driver", device.driver},
                                   {"platform", device.platform},
                                   {"compute_units", device.compute_units},
                                   {"memory_bytes", device.memory_bytes},
                                   {"max_buffer_bytes", device.max_buffer_bytes},
                                   {"max_group_size", device.max_group_size},
                                   {"same_bits", probes[index].passed},
                                   {"probe", probes[index].detail}});
  }
  for (const auto& [backend, reason, remedy] : inventory.absences) {
    out.print("\n{:<9} not available: {}\n{:9} {}\n", backend, reason, "", remedy);
    out.json["missing"].push_back({{"backend", backend}, {"reason", reason}, {"remedy", remedy}});
  }
  return out.summary();
}

std::vector<ChosenDevice> every_device(const ContextOptions& where) {
  require(where.device != "reference",
          "this tries devices against the reference's results, so it needs a device");
  if (!where.device.empty() && where.device != "all") return find_devices(where.device);
  Inventory inventory = list_devices();
  if (where.opening.shape == Shape::cpu)
    std::erase_if(inventory.devices, [](const DeviceInfo& info) { return !info.has_cpu_shape; });
  select_device(inventory, "auto");  // With no device, its error says how to get one.
  std::vector<ChosenDevice> every;
  every.reserve(inventory.devices.size());
  for (const DeviceInfo& info : inventory.devices) every.push_back({info});
  return every;
}

}  // namespace equirun
