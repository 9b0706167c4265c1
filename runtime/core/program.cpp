// Builds programs, through the kernel cache, and launches their kernels.
#include <algorithm>
#include <chrono>

#include "runtime/core/device_state.hpp"
#include "runtime/core/line_directive.hpp"
#include "runtime/core/user_files.hpp"

namespace equirun {

namespace detail {

struct LoadedProgram {
  std::shared_ptr<DeviceState> device;
  std::unique_ptr<backend::Module> module;
  std::size_t least_sub_group_size;
  bool cold = true;
};

struct LoadedKernel {
  std::shared_ptr<LoadedProgram> program;
  std::string name;
  std::unique_ptr<backend::Function> function;
  std::size_t list_size;
  std::size_t checked_group_size = 0;
};

namespace {

/// With OpenCL's sub-group functions, a driver may choose each kernel's size of sub-group. Any multiple of the size
/// that the program was built for will do. 0 for a program without them.
std::size_t least_sub_group_size(const Source& source) {
  const auto macro = [&](const std::string& name) {
    return source.defines.contains(name) ? source.defines.at(name) : 0;
  };
  const auto form = static_cast<SubGroupForm>(macro("SUB_GROUP_FORM"));
  const bool calls_them = (form == SubGroupForm::khr || form == SubGroupForm::intel) &&
                          source.text.find("sub_group_shuffle") != std::string::npos;
  return calls_them ? static_cast<std::size_t>(macro("SUB_GROUP_SIZE")) : 0;
}

void require_sub_groups(LoadedKernel& kernel, const Extent& group_size) {
  const std::size_t least = kernel.program->least_sub_group_size, items = group_size.volume();
  // Groups that are not whole sub-groups use local memory instead.
  if (least == 0 || items % least != 0 || items == kernel.checked_group_size) return;
  if (const std::size_t size = kernel.function->sub_group_size(group_size); size < least) {
    throw DeviceError(fmt::format(
        "the driver gave it sub-groups of {}, but it was built for {}; set EQUIRUN_FORCE=no-sub-groups",
        size != 0 ? std::to_string(size) : "an unknown size", least));
  }
  kernel.checked_group_size = items;
}

}  // namespace

std::shared_ptr<LoadedKernel> find_kernel(const std::shared_ptr<LoadedProgram>& program,
                                          const std::string& name, std::size_t parameters,
                                          std::size_t list_size) {
  return attempt(program->device->info, "find kernel " + name, [&] {
    auto function = program->module->function(name);
    const std::size_t taken = function->parameter_count().value_or(parameters);
    if (taken != parameters)
      throw DeviceError(fmt::format("it takes {} parameters, not {}", taken, parameters));
    return std::make_shared<LoadedKernel>(LoadedKernel{program, name, std::move(function), list_size});
  });
}

void require_list_size(const LoadedKernel& kernel, std::size_t size) {
  if (size != kernel.list_size) {
    throw InputError(fmt::format("{} on {}: a list of {} views; the kernel takes lists of {}", kernel.name,
                                 kernel.program->device->info.id, size, kernel.list_size));
  }
}

Event launch(LoadedKernel& kernel, const Grid& grid, std::span<const Argument> arguments) {
  DeviceState& device = *kernel.program->device;
  if (grid.group_size.volume() == 0 || grid.group_size.volume() > device.info.max_group_size) {
    throw InputError(fmt::format("{} on {}: groups of {} items; the device takes 1 to {}", kernel.name,
                                 device.info.id, grid.group_size.volume(), device.info.max_group_size));
  }
  if (grid.group_size.z > Grid::deepest_group) {
    throw InputError(fmt::format("{} on {}: groups of {} items along z; the most is {}", kernel.name,
                                 device.info.id, grid.group_size.z, Grid::deepest_group));
  }
  const Extent& groups = grid.groups;
  if (std::min({groups.x, groups.y, groups.z}) == 0) return {};
  if (constexpr Extent most = Grid::most_groups;
      groups.x > most.x || groups.y > most.y || groups.z > most.z) {
    throw InputError(fmt::format("{} on {}: a grid of {} x {} x {} groups; the most is {} x {} x {}",
                                 kernel.name, device.info.id, groups.x, groups.y, groups.z, most.x, most.y,
                                 most.z));
  }

  std::vector<backend::Argument> resolved;
  resolved.reserve(arguments.size());
  std::uint64_t view_bytes = 0;
  for (const auto& [value, region] : arguments) {
    if (region.offset_bytes % device.info.view_alignment_bytes != 0) {
      throw InputError(fmt::format("{} on {}: argument {} starts at byte {}, which is not a multiple of {}",
                                   kernel.name, device.info.id, resolved.size() + 1, region.offset_bytes,
                                   device.info.view_alignment_bytes));
    }
    if (value == nullptr) view_bytes += region.size_bytes;
    resolved.push_back({value, value != nullptr ? backend::Range{.size_bytes = region.size_bytes}
                                                : device.range(region, kernel.name)});
  }
  return device.enqueue(kernel.name, view_bytes, [&] {
    require_sub_groups(kernel, grid.group_size);
    return kernel.function->launch(grid, resolved);
  });
}

}  // namespace detail

namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::unique_ptr<backend::Module> load_or_compile(detail::DeviceState& device, const std::string& key,
                                                 const std::string& text) {
  const detail::CacheEntry entry(device.options.cache_directory, key);
  if (const auto binary = entry.read()) {
    try {
      auto module = device.context->load(*binary);
      ++device.usage.programs_from_cache;
      return module;
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): an entry the driver refuses is rebuilt.
    }
  }
  auto module = device.context->compile(text);
  ++device.usage.programs_compiled;
  if (const std::string binary = entry.is_off() ? "" : module->binary(); !binary.empty()) entry.write(binary);
  return module;
}

}  // namespace

std::string Source::with_defines() const {
  std::string macros;
  for (const auto& [macro, value] : defines) macros += fmt::format("#define {} {}\n", macro, value);
  return macros + detail::line_directive(name, 1) + text;
}

Program Device::build(const Source& source) {
  const auto start = Clock::now();
  const std::string text = source.with_defines();
  const std::string key =
      detail::hash_text(fmt::format("{}\n{}\n{}\n{}\n{}", info().platform, info().name, info().driver,
                                    state_->context->compiler_identity(), text));
  if (const auto known = programs_.find(key); known != programs_.end()) return known->second;

  auto module =
      detail::attempt(info(), "build " + source.name, [&] { return load_or_compile(*state_, key, text); });
  state_->usage.build_seconds += seconds_since(start);
  const Program program(std::make_shared<detail::LoadedProgram>(
      detail::LoadedProgram{state_, std::move(module), detail::least_sub_group_size(source)}));
  return programs_.emplace(key, program).first->second;
}

bool Program::take_cold() const {
  return std::exchange(program_->cold, false);
}

Grid Device::grid_for(std::size_t count) const {
  const std::size_t size =
      std::min<std::size_t>(info().type == DeviceType::cpu ? 64 : 128, info().max_group_size);
  return {{count / size + (count % size != 0 ? 1 : 0)}, {size}};
}

void Device::warm_up(const std::function<void()>& launches) {
  finish();
  const auto start = Clock::now();
  const std::size_t profiled = state_->profile.size();
  launches();
  finish();
  state_->profile.resize(profiled);
  state_->usage.build_seconds += seconds_since(start);
}

}  // namespace equirun
