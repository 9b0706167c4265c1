// What runs a network: a device, or the reference. Weights are a model's matrices, one after another.
#pragma once

#include <memory>

#include "lib/workloads/speech/batch.hpp"
#include "lib/workloads/speech/lbfgs.hpp"
#include "lib/workloads/speech/topology.hpp"

namespace equirun::speech {

class Networks {
 public:
  Networks() = default;
  Networks(const Networks&) = delete;
  Networks& operator=(const Networks&) = delete;
  virtual ~Networks() = default;

  /// The cross-entropy, summed over the batch's spans and the words. It is infinite if a sum overflows.
  /// The arguments must outlive it.
  virtual Objective loss(const Topology& topology, const Batch& batch) = 0;
  /// Spans by words. A span's row does not depend on the other spans.
  virtual Matrix logits(const Topology& topology, std::span<const float> weights, const Batch& batch) = 0;
};

std::unique_ptr<Networks> reference_networks();

}  // namespace equirun::speech
