// Cuts a batch into shards of whole spans, and groups those into micro-batches. A gradient is summed in floats
// within a shard and in integers across shards. So the shards affect the result, and depend only on the batch and
// the topology. The micro-batches do not, and are sized for the device.
#pragma once

#include <equirun/runtime/device.hpp>

#include "lib/base/arithmetic.hpp"
#include "lib/base/host_math.hpp"
#include "lib/workloads/speech/network.hpp"

namespace equirun::host {
#include "speech/tables.cl"
}  // namespace equirun::host

namespace equirun::speech {

enum class Pass { forward, both };

constexpr u32 vector_floats = 16;

constexpr u32 pitch_of(std::size_t values) {
  return static_cast<u32>(round_up(values, vector_floats));
}

/// A layer with its rows padded to whole vectors. The padding's weights are 0.
struct PaddedLayer : Layer {
  u32 pitch = pitch_of(units);
  u32 pitch_below = pitch_of(inputs);
  /// Whether a lower layer has weights, so that backpropagation must continue through this one.
  bool passes_back = false;
  /// Whether it convolves by FFT; see spectral.cl.
  bool spectral = false;

  /// Values that a window takes from each input row. They are padded where derivatives are read back as vectors.
  [[nodiscard]] u32 channels() const { return passes_back || kind == output ? pitch_below : inputs; }
  /// Values in a window, including the 1 for the bias.
  [[nodiscard]] u32 window() const { return width * channels() + 1; }
  /// Word pooling writes a row of 1s after each span's parts, so the output layer reads its windows in place.
  [[nodiscard]] u32 window_pitch() const {
    return kind == output ? (width + 1) * pitch_below : pitch_of((width - 1) * channels() + pitch_below + 1);
  }
  [[nodiscard]] std::size_t weight_floats() const {
    return has_weights() ? std::size_t{window()} * pitch : 0;
  }
  /// Output rows of one FFT tile.
  [[nodiscard]] u32 tile_rows() const { return TILE_POINTS + 1 - width; }
  /// A spectral layer's gradient is summed as spectra.
  [[nodiscard]] std::size_t gradient_floats() const {
    return spectral ? std::size_t{TILE_POINTS} * SPECTRAL_CHANNELS * pitch : weight_floats();
  }
};

inline std::vector<PaddedLayer> padded_layers(const Topology& topology, Pass pass) {
  std::vector<PaddedLayer> layers;
  layers.reserve(topology.layers.size());
  bool weights_below = false;
  for (const Layer& layer : topology.layers) {
    layers.push_back({layer});
    layers.back().passes_back = weights_below;
    weights_below = weights_below || layer.has_weights();
  }
  // A tile's rounding depends on all its frames, but a span's prediction must not depend on its neighbours. So the FFT
  // is used only in training, and only for the widths at which it is faster.
  PaddedLayer& first = layers.front();
  first.spectral =
      pass == Pass::both && first.kind == Layer::convolution && first.width >= 11 && first.width <= 49;
  return layers;
}

/// Consecutive frames of one recording that spans cover. Only segments are computed.
struct Segment {
  Range recording;  ///< Its frames in the batch.
  Range top;        ///< The input rows of word pooling, counted from the recording's start.
  Range spans;      ///< A range of Shards::order.

  /// The rows of one layer that `top` depends on, and how many the whole recording has there.
  struct Level {
    Range rows;
    u32 all = 0;
  };
  /// One for the frames, and then one for each layer below word pooling.
  [[nodiscard]] std::vector<Level> levels(const Topology& topology) const;
  /// The rows of one of its spans, counted like `top`.
  [[nodiscard]] Range rows_of(const Span& span, const Topology& topology) const {
    return topology.top({span.first - recording.first, span.end - recording.first});
  }
};

struct Shards {
  /// The arguments must outlive it. Throws InputError if a span does not lie within one recording.
  Shards(const Topology& network, const Batch& whole);

  [[nodiscard]] Range all() const { return {0, static_cast<u32>(ranges.size())}; }

  const Topology& topology;
  const Batch& batch;
  std::vector<u32> order;  ///< The batch's spans, by time.
  std::vector<Segment> segments;
  std::vector<Range> ranges;  ///< Each is a range of `segments`.
};

/// Consecutive shards that go through the network together: their frames, and the index tables of the kernels.
template <template <class> class Array>
struct MicroBatchOf {
  struct Tables {
    Array<host::Sources> sources;  ///< For each of the layer's rows.
    // For the backward pass:
    Array<u32> cuts;    ///< The row or tile at which each shard starts, and then the end.
    Array<u32> starts;  ///< For each row of the layer below, where its consumers start.
    Array<host::Consumer> consumers;
  };

  Array<float> frames;  ///< Padded to a vector each, with a 1 and zeros.
  Array<u32> words;     ///< The label of each span.
  // For each tile of a spectral layer:
  Array<host::Sources> tile_frames;
  Array<host::Sources> tile_rows;
  std::vector<Tables> layers;
};

template <class T>
using HostArray = std::vector<T>;
using MicroBatch = MicroBatchOf<HostArray>;
using DeviceMicroBatch = MicroBatchOf<Buffer>;

MicroBatch make_micro_batch(const Shards& all, Range shards, Pass pass);
DeviceMicroBatch upload_micro_batch(Device& device, const MicroBatch& micro);

/// The size in floats of each device buffer that some shards need.
class BufferSizes {
 public:
  /// A spectral layer keeps its own spectra in `windows`, and its frames' spectra in `deltas`.
  enum Kind { values, windows, deltas, kinds };

  explicit BufferSizes(std::size_t layers) : floats_(kinds * layers + 2) {}
  BufferSizes(const Shards& all, Range shard, Pass pass);

  [[nodiscard]] std::size_t of(Kind kind, std::size_t layer) const {
    return floats_[2 + layer * kinds + kind];
  }
  [[nodiscard]] std::size_t tables() const { return floats_[0]; }
  /// The gradient of the largest layer, once for each shard.
  [[nodiscard]] std::size_t gradients() const { return floats_[1]; }

  [[nodiscard]] u64 bytes() const;
  [[nodiscard]] u64 largest_bytes() const { return std::ranges::max(floats_) * sizeof(float); }
  [[nodiscard]] BufferSizes plus(const BufferSizes& other) const;
  [[nodiscard]] BufferSizes at_least(const BufferSizes& other) const;

 private:
  std::vector<std::size_t> floats_;
};

}  // namespace equirun::speech
