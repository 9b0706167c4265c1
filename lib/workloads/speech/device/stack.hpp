// A network's buffers on the device, and the forward and backward passes of one micro-batch.
#pragma once

#include "lib/workloads/speech/device/kernels.hpp"

namespace equirun::speech {

class LayerStack {
 public:
  /// The memory that it needs in addition to a micro-batch's BufferSizes.
  static u64 fixed_bytes(const Topology& topology, Pass pass);
  static u64 largest_fixed_bytes(const Topology& topology, Pass pass);

  /// For micro-batches that fit in `capacity`.
  LayerStack(NetworkKernels& kernels, const Topology& topology, const BufferSizes& capacity, Pass pass);

  void set_weights(std::span<const float> weights);
  /// Gives the logits.
  MatrixView<float> forward(const DeviceMicroBatch& micro);
  /// After forward(), adds the micro-batch's loss and gradient to the sums.
  void backward(const DeviceMicroBatch& micro, bool is_first, bool is_last);
  /// The fixed-point sums so far, for an all-reduce. Valid only if backward() was never told `is_last`.
  [[nodiscard]] std::vector<Out<std::int64_t>> sums();
  /// Converts those sums to the gradient, as `is_last` would have.
  void finish_sums();
  /// Waits for the device, reads the gradient and returns the loss. The weights must then be set again.
  double take_gradient(std::span<float> gradient);

 private:
  struct LayerBuffers {
    PaddedLayer layer;
    matrix::Activation activation = matrix::Activation::none;
    Buffer<float> weights, values, windows;
    Buffer<float> deltas;  // Only pooling has its own. Other layers overwrite their values.
    Buffer<std::int64_t> sums;
    Buffer<float> gradient;

    NetworkKernels::Rows rows() {
      return {layer.norm, activation, values, layer.has_weights() ? values.view() : deltas.view()};
    }
    MatrixView<float> matrix(std::size_t count) { return {values, count, layer.pitch}; }
  };

  MatrixView<float> window_matrix(std::size_t depth, std::size_t rows);
  void convolve_spectra(const DeviceMicroBatch& micro);
  /// Returns the number of shards.
  std::size_t correlate_spectra(const DeviceMicroBatch& micro);
  [[nodiscard]] NetworkKernels::Tiles weight_tiles() const {
    return {weight_tiles_, FeatureSettings::coefficients};
  }

  NetworkKernels& kernels_;
  std::vector<LayerBuffers> layers_;
  Buffer<float> packed_;  // Weights or a gradient, as the host has them.
  Buffer<host::Sources> weight_tiles_;
  Buffer<float> weight_spectra_;
  Buffer<float> shard_gradients_;
  Buffer<std::int64_t> loss_sums_;
};

}  // namespace equirun::speech
