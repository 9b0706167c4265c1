#pragma once

#include "lib/compute/source.hpp"

namespace equirun::bench {

Source limits_source(const KernelTarget& target, std::size_t group_size, unsigned chains);

/// The microbenchmarks of kernels_cl/study/limits.cl, in the device's own shape.
class LimitKernels {
 public:
  LimitKernels(Device& device, unsigned chains);

  static Source source_for(const DeviceInfo& info, unsigned chains);

  /// The number of totals that one group of count_by_fma() has.
  [[nodiscard]] std::size_t group_floats() const { return group_size_ * (cpu_ ? 16 : 4); }

  /// The views have the same size, a multiple of 64 KiB.
  void copy(In<std::uint32_t> from, Out<std::uint32_t> to) const;
  /// Launches one group, which copies nothing.
  void idle(In<std::uint32_t> from, Out<std::uint32_t> to) const;
  /// Returns the number of flops. The totals must be finite, and `steps` a multiple of 8.
  double count_by_fma(std::uint32_t steps, Out<float> totals) const;

 private:
  bool cpu_;
  std::size_t group_size_;
  unsigned chains_;
  Kernel<In<std::uint32_t>, std::uint32_t, Out<std::uint32_t>> copy_;
  Kernel<std::uint32_t, float, Out<float>> fma_;
};

}  // namespace equirun::bench
