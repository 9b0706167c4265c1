// A network's weights and rows on the device, and the passes of one slice through them.
#pragma once

#include "lib/speech/device/kernels.hpp"

namespace equirun::speech {

class Stack {
 public:
  /// What it takes beside a slice's Needs.
  static u64 fixed_bytes(const Topology& topology, Pass pass);

  /// For slices that need no more than `room`.
  Stack(NetworkKernels& kernels, const Topology& topology, const Needs& room, Pass pass);

  void set_weights(std::span<const float> weights);
  /// Runs the first `layers` layers, and gives the last one's rows.
  MatrixView<float> forward(const DeviceSlice& slice, std::size_t layers);
  /// After a whole forward pass, adds the slice's loss and gradient to those of the slices before it.
  void backward(const DeviceSlice& slice, bool is_first, bool is_last);
  /// After the last slice. Waits, and gives the loss.
  double take_gradient(std::span<float> gradient);

 private:
  struct Storey {
    PaddedLayer layer;
    matrix::Squash squash = matrix::Squash::none;
    Buffer<float> weights, values, windows;
    Buffer<float> deltas;  // Only pooling has its own. Other layers' replace their values.
    Buffer<std::int64_t> sums;
    Buffer<float> gradient;
    std::vector<float> on_host;  // Weights on their way up, or the gradient on its way down.

    NetworkKernels::Rows rows() { return {values, layer.has_weights() ? values.view() : deltas.view()}; }
    MatrixView<float> matrix(std::size_t count) { return {values, count, layer.pitch}; }
    MatrixView<float> window_matrix(std::size_t count) {
      return {windows, count, layer.window(), layer.window_pitch()};
    }
  };

  NetworkKernels& kernels_;
  std::vector<Storey> storeys_;
  Buffer<float> unit_gradients_;
  Buffer<std::int64_t> tally_;
};

/// A weight as the device takes it: 0 if it is so small that products with it could become denormal.
inline float flushed_weight(float weight) {
  return std::abs(weight) < 0x1p-30F ? 0 : weight;
}

}  // namespace equirun::speech
