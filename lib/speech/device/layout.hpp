// How a network lies in device memory.
#pragma once

#include "lib/kernels/host_math.hpp"
#include "lib/speech/topology.hpp"
#include "lib/support/arithmetic.hpp"

namespace equirun::host {
#include "speech/tables.cl"
}

namespace equirun::speech {

constexpr u32 vector_floats = 16;

constexpr u32 pitch_of(std::size_t values) {
  return static_cast<u32>(round_up(values, vector_floats));
}

/// A layer with its rows padded to whole vectors. The padding's weights are 0.
struct PaddedLayer : Layer {
  u32 pitch = pitch_of(units);
  u32 pitch_below = pitch_of(inputs);
  /// Whether weights lie below, so that derivatives must pass through it.
  bool passes_back = false;

  /// Values that a window takes from each row. Those that derivatives come back to must start on a vector.
  [[nodiscard]] u32 channels() const { return passes_back ? pitch_below : inputs; }
  /// With the bias's 1.
  [[nodiscard]] u32 window() const { return width * channels() + 1; }
  [[nodiscard]] u32 window_pitch() const { return pitch_of((width - 1) * channels() + pitch_below + 1); }
  [[nodiscard]] std::size_t weight_floats() const {
    return has_weights() ? std::size_t{window()} * pitch : 0;
  }

  /// Calls visit(offset in a model's weights, offset on the device) for each row of weights.
  template <class Visit>
  void for_each_weight_row(const Visit& visit) const {
    for (std::size_t row = 0; row < weight_rows(); ++row)
      visit(first_weight + row * units, (row / inputs * channels() + row % inputs) * pitch);
  }
};

inline std::vector<PaddedLayer> padded_layers(const Topology& topology) {
  std::vector<PaddedLayer> layers;
  layers.reserve(topology.layers.size());
  bool weights_below = false;
  for (const Layer& layer : topology.layers) {
    layers.emplace_back(layer).passes_back = weights_below;
    weights_below = weights_below || layer.has_weights();
  }
  return layers;
}

}  // namespace equirun::speech
