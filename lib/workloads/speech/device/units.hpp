// Cuts a batch into units of whole spans. A gradient is summed in floats within a unit, and in integers over units,
// so these cuts are part of the arithmetic, and depend on the batch and the topology alone.
#pragma once

#include "lib/workloads/speech/batch.hpp"
#include "lib/workloads/speech/topology.hpp"

namespace equirun::speech {

/// Frames of one recording that spans cover without a gap. Nothing else is computed.
struct Stretch {
  Range recording;  ///< Its frames in the batch.
  Range top;        ///< The rows that word pooling takes, counted from the recording's first.
  Range spans;      ///< Of Units::order.

  /// The rows that `top` depends on, and how many the recording has.
  struct Level {
    Range rows;
    u32 all = 0;
  };
  /// For the frames, and then for each layer along time.
  [[nodiscard]] std::vector<Level> levels(const Topology& topology) const;
  /// The rows of one of its spans, counted like `top`.
  [[nodiscard]] Range rows_of(const Span& span, const Topology& topology) const {
    return topology.top({span.first - recording.first, span.end - recording.first});
  }
};

struct Units {
  /// Throws InputError if a span does not lie within one recording.
  Units(const Topology& topology, const Batch& batch);

  [[nodiscard]] Range all() const { return {0, static_cast<u32>(units.size())}; }

  std::vector<u32> order;  ///< The batch's spans, by time.
  std::vector<Stretch> stretches;
  std::vector<Range> units;  ///< Of `stretches`.
};

}  // namespace equirun::speech
