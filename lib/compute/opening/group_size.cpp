#include "lib/compute/opening/group_size.hpp"

#include <algorithm>
#include <bit>

#include "lib/compute/opening/probe_cache.hpp"
#include "runtime/core/forcing.hpp"

namespace equirun::opening {

namespace {

/// A driver may refuse the build or the launch, and the limit that it reports may be too low, so this tries both.
bool runs_in_groups_of(std::size_t size, const DeviceInfo& info, const DeviceOptions& options) {
  const Source source = group_probe_source({}, size);
  const auto run = [&](Device& device) {
    Buffer<std::uint32_t> results = device.allocate<std::uint32_t>(size);
    try {
      device.build(source)
          .kernel<Kernel<std::uint32_t, Out<std::uint32_t>>>("probe_group_size")
          .launch({{1}, {size}}, 1, results)
          .wait();
    } catch (const DeviceError& error) {
      return Answer{false, error.what()};
    }
    return Answer{true};
  };
  return answer_of({source, "", run}, info, options).passed;
}

}  // namespace

Source group_probe_source(const KernelTarget& target, std::size_t group_size) {
  return embedded_source("study/group_probe.cl", target, {{"GROUP_SIZE", group_size}});
}

void fit_group_size(DeviceInfo& info, const DeviceOptions& options) {
  info.max_group_size = std::min(info.max_group_size, detail::Forcing().most_group_size());
  // The cpu shape has groups of one. NVIDIA's compiler fits a kernel's registers to the group that it declares.
  const bool in_cpu_shape = info.own_shape() == Shape::cpu && options.shape != Shape::gpu;
  if (in_cpu_shape || info.compute_capability != 0) return;
  const std::size_t largest_in_use = std::bit_floor(std::min<std::size_t>(info.max_group_size, 1024));
  std::size_t size = largest_in_use;
  while (size != 0 && !runs_in_groups_of(size, info, options)) size /= 2;
  // If nothing runs, the size is not the cause, and the first real launch will say what is.
  if (size != 0 && size != largest_in_use) info.max_group_size = size;
}

}  // namespace equirun::opening
