#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <equirun/programs.hpp>
#include <filesystem>

#include "lib/compute/opening/arithmetic.hpp"
#include "lib/compute/opening/group_size.hpp"
#include "lib/compute/opening/limit_kernels.hpp"
#include "lib/compute/sub_group_probe.hpp"
#include "lib/data/store/output_file.hpp"
#include "lib/report/writer.hpp"
#include "lib/workloads/workload.hpp"
#include "runtime/core/forcing.hpp"
#include "runtime/cuda/plugin_loader.hpp"
#include "runtime/opencl/compiler_options.hpp"

namespace equirun {

namespace {

using workloads::ProgramVariant;

constexpr std::array compute_capabilities{50U, 52U, 53U, 60U, 61U, 62U,  70U,  72U,  75U,
                                          80U, 86U, 87U, 89U, 90U, 100U, 101U, 103U, 120U};

/// The sub-groups of one of AMD's processors, whose name is "gfx", the generation and two hexadecimal digits.
std::optional<SubGroups> wavefronts_of(std::string_view name) {
  if (!name.starts_with("gfx") || name.size() < 6 ||
      name.find_first_not_of("0123456789abcdef", 3) != name.npos)
    return std::nullopt;
  const std::string_view generation = name.substr(3, name.size() - 5);
  if (generation == "8" || generation == "9") return SubGroups{SubGroupForm::amd, 64};
  if (generation == "10" || generation == "11" || generation == "12") return SubGroups{SubGroupForm::amd, 32};
  return std::nullopt;
}

/// Each size in both forms, in the order that a device tries them.
std::vector<SubGroups> intel_sub_groups(unsigned least_size) {
  std::vector<SubGroups> offered;
  for (unsigned size = least_size; size <= 32; size *= 2)
    offered.insert(offered.end(), {{SubGroupForm::intel, size}, {SubGroupForm::khr, size}});
  return offered;
}

/// What the GPU's own driver reports, as far as a program depends on it.
DeviceInfo describe_target(std::string_view name) {
  DeviceInfo info{.id = "the target",
                  .name = std::string(name),
                  .type = DeviceType::gpu,
                  .max_group_size = 1024,
                  .local_memory_bytes = 64 << 10,
                  .has_double = true,
                  .has_atomic_64 = true};
  const auto* const capability =
      std::ranges::find(compute_capabilities, name, [](unsigned each) { return fmt::format("sm_{}", each); });
  if (capability != compute_capabilities.end()) {
    info.family = GpuFamily::nvidia;
    info.compute_capability = *capability;
    info.local_memory_bytes = 48 << 10;
    info.offered_sub_groups = {{SubGroupForm::ptx, 32}};
  } else if (const std::optional<SubGroups> wavefronts = wavefronts_of(name)) {
    info.family = GpuFamily::amd;
    info.max_group_size = 256;
    info.offered_sub_groups = {*wavefronts};
  } else if (name == "tgllp" || name == "dg2") {
    info.family = GpuFamily::intel;
    info.max_group_size = name == "tgllp" ? 512 : 1024;
    info.offered_sub_groups = intel_sub_groups(8);
    info.software_division = name == "tgllp";
    info.has_double = false;
  } else if (name == "pvc") {
    info.family = GpuFamily::intel;
    info.local_memory_bytes = 128 << 10;
    info.offered_sub_groups = intel_sub_groups(16);
  } else {
    reject("there is no target '{}'. AMD's are {}; Intel's are {}; NVIDIA's are sm_{}", io::printable(name),
           "gfx90a, gfx942, gfx1030, gfx1100 and the like, without a suffix", "tgllp, dg2 and pvc",
           fmt::join(compute_capabilities, ", sm_"));
  }
  info.sub_groups = info.offered_sub_groups.front();
  return detail::Forcing().applied_to(info);
}

std::vector<ProgramVariant> study_programs(const KernelTarget& target) {
  return {{opening::arithmetic_probe_source(target)},
          {bench::limits_source(target, 256, 6)},
          {opening::group_probe_source(target, 256)},
          {sub_group_probe_source(target, 256)}};
}

ProgramFile program_file(std::string_view workload, const ProgramVariant& program, const DeviceInfo& info) {
  const auto& [source, variant] = program;
  const Math math = source.defines.at("MATH_FAST") != 0 ? Math::fast : Math::exact;
  std::string text =
      fmt::format("// OpenCL options: {}\n", opencl::compiler_options(math, !info.software_division));
  if (info.family == GpuFamily::nvidia)
    text += fmt::format("// NVRTC options: {}\n", fmt::join(cuda::compiler_options(math), " "));
  text += fmt::format("// Target: {}\n{}", info.name, source.with_defines());
  return {fmt::format("{}.{}{}{}.cl", workload, std::filesystem::path(source.name).stem().string(),
                      variant.empty() ? "" : ".", variant),
          source.name, math, std::move(text)};
}

}  // namespace

std::vector<ProgramFile> programs_for(std::string_view target) {
  const DeviceInfo info = describe_target(target);
  std::vector<ProgramFile> files;
  const auto add = [&](std::string_view workload, const std::vector<ProgramVariant>& programs) {
    for (const ProgramVariant& program : programs) files.push_back(program_file(workload, program, info));
  };
  for (const workloads::Workload& workload : workloads::all())
    add(workload.name, workload.programs(kernel_target(info), info));
  add("study", study_programs(kernel_target(info)));
  return files;
}

Summary write_programs(std::string_view target, const std::string& folder) {
  const std::vector<ProgramFile> programs = programs_for(target);
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  require(!error, "cannot make the folder '{}': {}", io::printable(folder), error.message());
  report::Writer out{.json = {{"target", target}, {"folder", folder}}};
  for (const ProgramFile& program : programs) {
    store::OutputFile file(std::filesystem::path(folder) / program.name);
    file.write(program.text);
    file.commit();
    out.json["programs"].push_back(program.name);
  }
  out.print("Wrote {} programs for {} to {}\n", programs.size(), target, io::printable(folder));
  return out.summary();
}

}  // namespace equirun
