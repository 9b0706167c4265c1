#pragma once

#include "lib/workloads/speech/device/stack.hpp"

namespace equirun::speech {

/// Some shards of a batch, kept ready on a device for repeated gradients.
struct Gradient {
  /// Queues the forward and backward passes. Unless `finishing`, the sums stay integers until LayerStack::finish_sums.
  void accumulate(std::span<const float> weights, bool finishing);

  Device& device;
  LayerStack stack;
  std::vector<DeviceMicroBatch> resident;
  std::vector<MicroBatch> streamed;  ///< Used instead if they do not all fit on the device.
};

class DeviceNetworks final : public Networks {
 public:
  DeviceNetworks(Device& device, Gemm gemm);

  Objective loss(const Topology& topology, const Batch& batch) override;
  Matrix logits(const Topology& topology, std::span<const float> weights, const Batch& batch) override;

  // The same for `some` of the batch's shards.
  std::shared_ptr<Gradient> gradient(const Shards& shards, Range some);
  void fill_logits(std::span<const float> weights, const Shards& shards, Range some, Matrix& all);

  [[nodiscard]] Gemm gemm() const { return kernels_.product.gemm(); }

  /// The most memory for a micro-batch, unless a single shard needs more. It changes no result.
  u64 micro_batch_bytes;

 private:
  NetworkKernels kernels_;
};

}  // namespace equirun::speech
