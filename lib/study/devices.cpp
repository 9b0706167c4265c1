#include "lib/study/devices.hpp"

#include <equirun/study.hpp>

#include "lib/compute/opening/opening.hpp"
#include "lib/report/writer.hpp"
#include "runtime/core/forcing.hpp"

namespace equirun {

namespace {

struct Listed {
  DeviceInfo device;
  opening::Answer arithmetic;
  bool was_probed = true;
};

/// A device that cannot be probed is described as its driver lists it, but without the sub-groups.
Listed probed_or_why_not(DeviceInfo info) {
  try {
    const opening::Probed probed = opening::probe_fully(info, {});
    return {probed.info, probed.arithmetic};
  } catch (const Error& error) {
    info.sub_groups = {};
    return {info, {false, error.what()}, false};
  }
}

bool names_devices(const ContextOptions& where) {
  return !where.device.empty() && where.device != "all";
}

}  // namespace

Summary describe_devices() {
  static_cast<void>(detail::Forcing());  // A mistake there is no device's fault.
  const Inventory inventory = list_devices();
  Inventory exact;
  std::vector<Listed> probes;
  for (const DeviceInfo& info : inventory.devices) {
    if (probes.emplace_back(probed_or_why_not(info)).arithmetic.passed) exact.devices.push_back(info);
  }
  const std::string default_id = exact.devices.empty() ? "" : select_device(exact, "auto").id;

  report::Writer out{.json = {{"devices", report::Json::array()}, {"missing", report::Json::array()}}};
  if (inventory.devices.empty()) out.print("No device.\n");
  for (const auto& [device, arithmetic, was_probed] : probes) {
    const char* const division = device.software_division ? "software" : "native";
    out.print("{}{:<9} {}{}\n", &device == &probes.front().device ? "" : "\n", device.id, device.name,
              device.id == default_id ? "  (default)" : "");
    out.print("{:9} {}, driver {}\n", "", device.platform, device.driver);
    out.print("{:9} {}, {} compute units, {}{}\n", "", to_string(device.type), device.compute_units,
              size_text(device.memory_bytes),
              device.shares_host_memory && device.type != DeviceType::cpu ? " shared with the host" : "");
    out.print("{:9} sub-groups: {}; division: {}\n", "", detail::sub_groups_text(device.sub_groups),
              division);
    const char* const failure = was_probed ? "no; " : "unknown; ";
    out.print("{:9} same bits: {}\n", "", arithmetic.passed ? "yes" : failure + arithmetic.detail);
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
                                   {"sub_group_size", device.sub_groups.size},
                                   {"division", division},
                                   {"same_bits", arithmetic.passed},
                                   {"probe", arithmetic.detail}});
  }
  for (const auto& [backend, reason, remedy] : inventory.absences) {
    out.print("\n{:<9} not available: {}\n{:9} {}\n", backend, reason, "", remedy);
    out.json["missing"].push_back({{"backend", backend}, {"reason", reason}, {"remedy", remedy}});
  }
  return out.summary();
}

std::vector<ChosenDevice> bench::listed_devices(const ContextOptions& where) {
  require(where.device != "reference",
          "this tries devices against the reference's results, so it needs a device");
  if (names_devices(where)) return find_devices(where.device, {}, where.device_options());
  Inventory inventory = list_devices();
  if (where.opening.shape == Shape::cpu)
    std::erase_if(inventory.devices, [](const DeviceInfo& info) { return !info.has_cpu_shape; });
  if (inventory.devices.empty()) select_device(inventory, "auto");  // Its error says how to get one.
  std::vector<ChosenDevice> every;
  every.reserve(inventory.devices.size());
  for (const DeviceInfo& info : inventory.devices) every.push_back({info});
  return every;
}

std::vector<ChosenDevice> every_device(const ContextOptions& where) {
  std::vector<ChosenDevice> listed = bench::listed_devices(where);
  if (names_devices(where)) return listed;
  std::vector<ChosenDevice> exact;
  std::vector<std::string> failures;
  for (const ChosenDevice& each : listed) {
    const std::string failure = opening::why_inexact(each.info, where.device_options());
    if (failure.empty()) {
      exact.push_back(each);
    } else {
      failures.push_back(failure);
    }
  }
  if (exact.empty()) return listed;  // For opening to refuse.
  for (const std::string& failure : failures) {
    if (where.opening.warn) where.opening.warn(failure + "; leaving it out");
  }
  return exact;
}

}  // namespace equirun
