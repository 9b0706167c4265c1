#include <filesystem>
#include <set>

#include "kernels_cl/embedded.hpp"
#include "lib/compute/sub_group_probe.hpp"
#include "lib/study/measure.hpp"
#include "runtime/cuda/plugin_loader.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/skip.hpp"

using namespace equirun;

TEST_CASE("every kernel compiles with NVRTC") {
  const std::string path = cuda::plugin_path();
  if (!std::filesystem::exists(path)) return test::skip("the CUDA plugin was not built");
  const EquirunPlugin& plugin = cuda::load_plugin(path);
  std::set<std::string, std::less<>> compiled;
  const KernelTarget target{.family = GpuFamily::nvidia,
                            .compute_capability = 75,
                            .sub_groups = {SubGroupForm::ptx, 32},
                            .has_atomic_64 = true};
  const DeviceInfo gpu{.type = DeviceType::gpu, .max_group_size = 1024, .local_memory_bytes = 48 << 10};
  std::vector sources{embedded_source("study/probe.cl", target), bench::limits_source(target, 256, 6),
                      sub_group_probe_source(target, 256)};
  for (const workloads::Workload& workload : workloads::all())
    std::ranges::copy(workload.programs(target, gpu), std::back_inserter(sources));
  for (const Source& source : sources) {
    CAPTURE(source.name);
    const unsigned architecture = static_cast<unsigned>(source.defines.at("PTX_ARCHITECTURE"));
    const Math math = source.defines.at("MATH_FAST") != 0 ? Math::fast : Math::exact;
    CHECK(cuda::compile(plugin, source.with_defines(), architecture, math).starts_with("\177ELF"));
    compiled.insert(source.name);
  }

  for (const kernels::File& file : kernels::files()) {
    const bool included = file.text.find("#pragma once") != std::string_view::npos;
    if (!included && file.text.find("KERNEL") != std::string_view::npos)
      CHECK_MESSAGE(compiled.contains(file.path), file.path);
  }
  const std::string probe = embedded_source("study/probe.cl", target).with_defines();
  CHECK_CONTAINS(cuda::compile(plugin, probe, 999, Math::exact), ".entry probe");
  CHECK_FAILS(DeviceError, "too new for sm_10", cuda::compile(plugin, probe, 10, Math::exact));
  CHECK_FAILS(DeviceError, "nonsense", cuda::compile(plugin, "nonsense", 80, Math::exact));
}
