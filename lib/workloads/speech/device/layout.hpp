// The layout of a network in device memory.
#pragma once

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

}  // namespace equirun::speech
