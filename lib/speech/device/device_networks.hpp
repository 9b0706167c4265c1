#pragma once

#include "lib/speech/device/stack.hpp"
#include "lib/speech/network.hpp"

namespace equirun::speech {

class DeviceNetworks final : public Networks {
 public:
  DeviceNetworks(Device& device, Gemm gemm);

  Objective loss(const Topology& topology, const Batch& batch) override;
  Matrix logits(const Topology& topology, std::span<const float> weights, const Batch& batch) override;

  [[nodiscard]] Gemm gemm() const { return kernels_.product.gemm(); }

  /// A slice takes no more than this unless one unit does. It changes no result.
  u64 slice_bytes;

 private:
  struct Slicing {
    std::vector<Range> slices;  // Of units.
    Needs room;
    bool all_tables_fit = false;
  };

  /// Groups as many units as fit. Throws InputError, naming the memory that would do, if one does not.
  [[nodiscard]] Slicing slice(const Topology& topology, const Batch& batch, const Units& units,
                              Pass pass) const;

  NetworkKernels kernels_;
};

}  // namespace equirun::speech
