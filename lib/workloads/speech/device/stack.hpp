// A network's weights and rows on the device, and the passes of one slice through them.
#pragma once

#include "lib/workloads/speech/device/kernels.hpp"

namespace equirun::speech {

class Stack {
 public:
  /// What it takes beside a slice's Needs.
  static u64 fixed_bytes(const Topology& topology, Pass pass);
  static u64 largest_fixed_bytes(const Topology& topology, Pass pass);

  /// For slices that need no more than `room`.
  Stack(NetworkKernels& kernels, const Topology& topology, const Needs& room, Pass pass);

  void set_weights(std::span<const float> weights);
  /// Gives the logits.
  MatrixView<float> forward(const DeviceSlice& slice);
  /// After forward(), adds the slice's loss and gradient to those of the slices before it.
  void backward(const DeviceSlice& slice, bool is_first, bool is_last);
  /// The integer sums so far, to which other devices' may be added. No slice may have been marked as the last.
  [[nodiscard]] std::vector<Out<std::int64_t>> sums();
  /// Turns those sums into the gradient, as a last slice would.
  void close();
  /// After the last slice. Waits, and gives the loss. The weights must then be set again.
  double take_gradient(std::span<float> gradient);

 private:
  struct Storey {
    PaddedLayer layer;
    matrix::Squash squash = matrix::Squash::none;
    Buffer<float> weights, values, windows;
    Buffer<float> deltas;  // Only pooling has its own. Other layers' replace their values.
    Buffer<std::int64_t> sums;
    Buffer<float> gradient;

    NetworkKernels::Rows rows() {
      return {layer.norm, squash, values, layer.has_weights() ? values.view() : deltas.view()};
    }
    MatrixView<float> matrix(std::size_t count) { return {values, count, layer.pitch}; }
  };

  MatrixView<float> window_matrix(std::size_t depth, std::size_t rows);
  void convolve_spectra(const DeviceSlice& slice);
  /// Gives the number of gradients.
  std::size_t correlate_spectra(const DeviceSlice& slice);
  [[nodiscard]] NetworkKernels::Tiles weight_tiles() const {
    return {weight_tiles_, FeatureSettings::coefficients};
  }

  NetworkKernels& kernels_;
  std::vector<Storey> storeys_;
  Buffer<float> packed_;  // Weights or a gradient, as the host has them.
  Buffer<host::Sources> weight_tiles_;
  Buffer<float> weight_spectra_;
  Buffer<float> unit_gradients_;
  Buffer<std::int64_t> tally_;
};

}  // namespace equirun::speech
