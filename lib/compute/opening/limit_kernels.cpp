#include "lib/compute/opening/limit_kernels.hpp"

#include <algorithm>
#include <bit>

namespace equirun::bench {

namespace {

std::size_t limit_group_size(const DeviceInfo& info) {
  if (info.own_shape() == Shape::cpu) return 1;
  return std::clamp<std::size_t>(std::bit_floor(info.max_group_size), 1, 256);
}

}  // namespace

Source limits_source(const KernelTarget& target, std::size_t group_size, unsigned chains) {
  return embedded_source("study/limits.cl", target, {{"GROUP_SIZE", group_size}, {"CHAINS", chains}});
}

Source LimitKernels::source_for(const DeviceInfo& info, unsigned chains) {
  // Without sub-groups and division, so that a device can be timed before those are probed.
  return limits_source({.shape = info.own_shape()}, limit_group_size(info), chains);
}

LimitKernels::LimitKernels(Device& device, unsigned chains)
    : cpu_(device.info().own_shape() == Shape::cpu),
      group_size_(limit_group_size(device.info())),
      chains_(chains) {
  const Program program = device.build(source_for(device.info(), chains));
  copy_ = program.kernel<decltype(copy_)>("limit_copy");
  fma_ = program.kernel<decltype(fma_)>("limit_fma");
}

void LimitKernels::copy(In<std::uint32_t> from, Out<std::uint32_t> to) const {
  const std::uint32_t run = cpu_ ? 1024 : 1;
  copy_.launch({{from.size() / group_floats() / run}, {group_size_}}, from, run, to);
}

void LimitKernels::idle(In<std::uint32_t> from, Out<std::uint32_t> to) const {
  copy_.launch({{1}, {group_size_}}, from, 0, to);
}

double LimitKernels::count_by_fma(std::uint32_t steps, Out<float> totals) const {
  fma_.launch({{totals.size() / group_floats()}, {group_size_}}, steps, 1, totals);
  return 2.0 * chains_ * steps * static_cast<double>(totals.size());
}

}  // namespace equirun::bench
