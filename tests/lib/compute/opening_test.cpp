// Given speeds stand in for measured ones here. tests/environment/test_stand_ins.py has the probes and the timing.
#include <equirun/team.hpp>

#include "lib/base/host_memory.hpp"
#include "tests/support/errors.hpp"

using namespace equirun;

namespace {

DeviceInfo timed(const std::string& id, DeviceType type, double flops, double bytes_per_second) {
  return {.id = id,
          .name = id,
          .backend = id.substr(0, id.find(':')),
          .type = type,
          .hardware = type == DeviceType::cpu ? "host" : id,
          .flops = flops,
          .bytes_per_second = bytes_per_second};
}

std::string ranked(const std::vector<DeviceInfo>& devices) {
  std::string ids;
  for (const DeviceInfo& each : physical_devices({devices})) ids += each.id + ' ';
  CHECK(ids.starts_with(select_device({devices}, "auto").id));
  return ids;
}

/// The CPU, as a GPU with its own memory.
DeviceInfo posing_gpu(GpuFamily family, unsigned units, double flops) {
  DeviceInfo info = find_device("cpu");
  info.type = DeviceType::gpu;
  info.family = family;
  info.compute_units = units;
  info.shares_host_memory = false;
  info.flops = flops;
  return info;
}

/// So that nothing is compiled.
Device open_unprobed(const DeviceInfo& info, std::uint64_t memory_limit = 0) {
  return Device(info, {.shape = Shape::cpu, .math = Math::fast, .memory_limit = memory_limit});
}

}  // namespace

TEST_CASE("devices rank by speed, but noise decides nothing") {
  const DeviceInfo cpu = timed("opencl:0", DeviceType::cpu, 1e12, 6e10);
  const auto gpu = [](const std::string& id, double flops) {
    return timed(id, DeviceType::gpu, flops, 6e10);
  };
  CHECK(ranked({cpu, gpu("opencl:1", 4e11), gpu("opencl:2", 9e12)}) == "opencl:2 opencl:0 opencl:1 ");
  CHECK(ranked({cpu, gpu("opencl:1", 9e11), gpu("opencl:2", 1.1e12)}) == "opencl:1 opencl:2 opencl:0 ");
  CHECK(select_device({{cpu, gpu("opencl:1", 4e11)}}, "gpu").id == "opencl:1");

  DeviceInfo by_opencl = gpu("opencl:1", 9e13);
  by_opencl.hardware = "cuda:0";
  CHECK(ranked({cpu, by_opencl, gpu("cuda:0", 9e12)}) == "cuda:0 opencl:0 ");
  CHECK(ranked({gpu("cuda:0", 1e12), gpu("opencl:1", 9e12)}) == "opencl:1 cuda:0 ");
}

TEST_CASE("only a slow GPU gets smaller launches") {
  const auto launch_work = [](const DeviceInfo& info) { return open_unprobed(info).info().launch_work; };
  const std::uint64_t usual = DeviceInfo().launch_work;
  CHECK(launch_work(find_device("cpu")) == usual);
  CHECK(launch_work(posing_gpu(GpuFamily::amd, 48, 6e13)) == usual);
  CHECK(launch_work(posing_gpu(GpuFamily::intel, 96, 2e12)) == usual / 8);
  CHECK(launch_work(posing_gpu(GpuFamily::other, 4, 1)) == usual / 128);

  const Device nvidia = open_unprobed(posing_gpu(GpuFamily::nvidia, 132, 0));
  CHECK(nvidia.info().launch_work == usual);
  CHECK(nvidia.info().flops == 0);  // It was not timed.

  DeviceInfo chosen = posing_gpu(GpuFamily::intel, 96, 2e12);
  chosen.launch_work = 2 * usual;
  CHECK(launch_work(chosen) == 2 * usual);
}

TEST_CASE("memory that a GPU shares with the host is counted once") {
  const std::uint64_t installed = installed_memory_bytes();
  DeviceInfo discrete = posing_gpu(GpuFamily::intel, 96, 2e12);
  discrete.memory_bytes = installed / 100 * 94;
  DeviceInfo integrated = discrete;
  integrated.shares_host_memory = true;
  DeviceInfo cpu = find_device("cpu");
  cpu.memory_bytes = installed;

  const auto part = [&](const Device& device) {
    return doctest::Approx(static_cast<double>(device.memory_budget()) / static_cast<double>(installed));
  };
  CHECK(part(open_unprobed(cpu)) == 0.9);
  CHECK(part(open_unprobed(integrated)) == 0.9 / 2);
  CHECK(part(open_unprobed(integrated, installed / 4 * 3)) == 0.75);

  std::vector<Device> devices;
  for (const DeviceInfo& info : {cpu, integrated, discrete}) devices.push_back(open_unprobed(info));
  Team team(std::move(devices));
  CHECK(part(team.devices()[0]) == 0.9 / 3);
  CHECK(part(team.devices()[1]) == 0.9 / 3);
  CHECK(part(team.devices()[2]) == 0.9 * 0.94);
}
