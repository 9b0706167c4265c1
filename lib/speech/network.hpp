// What runs a network: a device, or the reference. Weights are a model's matrices, one after another.
#pragma once

#include <cmath>
#include <memory>

#include "lib/speech/batch.hpp"
#include "lib/speech/lbfgs.hpp"
#include "lib/speech/topology.hpp"

namespace equirun::speech {

/// The spans of one recording that a scan tries: each of `lengths`, from every `step`th frame of `starts`.
struct Sweep {
  static constexpr u32 step = 2;

  Range starts;
  std::vector<u32> lengths;  ///< Ascending. A span that would pass the recording's end is left out.
  std::vector<Range> words;  ///< For each word, the indices of the lengths that it can have.

  [[nodiscard]] u32 size() const { return (starts.size() + step - 1) / step; }
};

/// The best span from one start. Ties go to the shorter span, and then to the earlier word.
struct Candidate {
  float logit = -INFINITY;  ///< So it stays if no span fits.
  u32 length = 0;           ///< An index of Sweep::lengths.
  u32 word = 0;
};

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
  /// A candidate for each start. This version asks logits() about every span.
  virtual std::vector<Candidate> scan(const Topology& topology, std::span<const float> weights,
                                      Batch recording, const Sweep& sweep);
};

std::unique_ptr<Networks> reference_networks();

}  // namespace equirun::speech
