#include <fmt/core.h>

#include <equirun/check.hpp>
#include <equirun/version.hpp>
#include <nlohmann/json.hpp>

#include "tools/equirun/cli/commands.hpp"
#include "tools/equirun/cli/shared_flags.hpp"

namespace equirun::cli {

namespace {

/// Adds the device to `opened` if it opens.
CheckResult probe(const DeviceInfo& info, Inventory& opened) {
  try {
    Device device(info);
    opened.devices.push_back(info);
    return probe_arithmetic(device);
  } catch (const DeviceError& error) {
    return {"arithmetic", false, error.what()};
  }
}

Json to_json(const Inventory& inventory, const std::vector<CheckResult>& probes) {
  Json object{{"version", version()}, {"devices", Json::array()}, {"missing", Json::array()}};
  for (std::size_t index = 0; index < probes.size(); ++index) {
    const DeviceInfo& device = inventory.devices[index];
    object["devices"].push_back({{"id", device.id},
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
  for (const Absence& absence : inventory.absences) {
    object["missing"].push_back(
        {{"backend", absence.backend}, {"reason", absence.reason}, {"remedy", absence.remedy}});
  }
  return object;
}

void print(const Inventory& inventory, const std::vector<CheckResult>& probes, const Inventory& opened) {
  if (inventory.devices.empty()) fmt::print("No device.\n");
  for (std::size_t index = 0; index < probes.size(); ++index) {
    const DeviceInfo& device = inventory.devices[index];
    const bool is_default = !opened.devices.empty() && device.id == select_device(opened, "auto").id;
    fmt::print("{}{:<9} {}{}\n", index == 0 ? "" : "\n", device.id, device.name,
               is_default ? "  (default)" : "");
    fmt::print("{:9} {}, driver {}\n", "", device.platform, device.driver);
    fmt::print("{:9} {}, {} compute units, {}\n", "", to_string(device.type), device.compute_units,
               size_text(device.memory_bytes));
    fmt::print("{:9} same bits: {}\n", "", probes[index].passed ? "yes" : "no; " + probes[index].detail);
  }
  for (const Absence& absence : inventory.absences) {
    fmt::print("\n{:<9} not available: {}\n{:9} {}\n", absence.backend, absence.reason, "", absence.remedy);
  }
}

class DevicesCommand : public Command {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    add_console_flags(
        parent.command("devices", "List the devices, and say why any is missing", "equirun devices", chosen),
        console_);
  }

  ExitStatus run() override {
    const Inventory inventory = list_devices();
    Inventory opened;
    std::vector<CheckResult> probes;
    probes.reserve(inventory.devices.size());
    for (const DeviceInfo& info : inventory.devices) probes.push_back(probe(info, opened));
    if (console_.json) {
      print_json(to_json(inventory, probes));
    } else {
      print(inventory, probes, opened);
    }
    return exit_done;
  }

 private:
  Console console_;
};

}  // namespace

std::unique_ptr<Command> devices_command() {
  return std::make_unique<DevicesCommand>();
}

}  // namespace equirun::cli
