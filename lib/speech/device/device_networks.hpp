#pragma once

#include "lib/speech/device/stack.hpp"

namespace equirun::speech {

class DeviceNetworks final : public Networks {
 public:
  DeviceNetworks(Device& device, Gemm gemm);

  Objective loss(const Topology& topology, const Batch& batch) override;
  Matrix logits(const Topology& topology, std::span<const float> weights, const Batch& batch) override;
  std::vector<Candidate> scan(const Topology& topology, std::span<const float> weights, Batch recording,
                              const Sweep& sweep) override;

  [[nodiscard]] Gemm gemm() const { return kernels_.product.gemm(); }

  /// A slice takes no more than this unless one unit does. It changes no result.
  u64 slice_bytes;

 private:
  struct Slicing {
    std::vector<Range> slices;  // Of units.
    Needs room;
    bool all_tables_fit = false;
  };

  /// Groups as many units as fit.
  [[nodiscard]] Slicing slice(const Topology& topology, const Batch& batch, const Units& units,
                              Pass pass) const;
  /// The memory left beside `fixed_bytes`. Throws InputError, naming what would do, if it is below `least_bytes`.
  u64 spare_bytes(u64 fixed_bytes, u64 least_bytes) const;

  NetworkKernels kernels_;
};

}  // namespace equirun::speech
