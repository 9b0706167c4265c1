#pragma once

#include "lib/workloads/speech/device/stack.hpp"
#include "lib/workloads/speech/network.hpp"

namespace equirun::speech {

/// Some units of a batch on a device, ready for one gradient after another.
struct Gradient {
  /// Queues the passes. Unless `closing`, the stack's sums are left for Stack::close.
  void add_up(std::span<const float> weights, bool closing);

  Device& device;
  Stack stack;
  std::vector<DeviceSlice> resident;
  std::vector<Slice> streamed;  ///< If they do not all fit.
};

class DeviceNetworks final : public Networks {
 public:
  DeviceNetworks(Device& device, Gemm gemm);

  Objective loss(const Topology& topology, const Batch& batch) override;
  Matrix logits(const Topology& topology, std::span<const float> weights, const Batch& batch) override;

  // The same for `some` of the batch's units.
  std::shared_ptr<Gradient> gradient(const Topology& topology, const Batch& batch, const Units& units,
                                     Range some);
  void fill_logits(const Topology& topology, std::span<const float> weights, const Batch& batch,
                   const Units& units, Range some, Matrix& all);

  [[nodiscard]] Gemm gemm() const { return kernels_.product.gemm(); }

  /// A slice takes no more than this unless one unit does. It changes no result.
  u64 slice_bytes;

 private:
  struct Slicing {
    std::vector<Range> slices;  // Of units.
    Needs room;
    bool all_tables_fit = false;
  };

  /// Groups as many units as fit. Throws, naming the memory that would do, if one does not.
  [[nodiscard]] Slicing slice(const Topology& topology, const Batch& batch, const Units& units, Range some,
                              Pass pass) const;

  NetworkKernels kernels_;
};

}  // namespace equirun::speech
