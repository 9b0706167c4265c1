#include "lib/workloads/speech/device/stack.hpp"

namespace equirun::speech {

namespace {

/// A tile for each channel's weights, and one for the biases, which go with the middle of the window.
std::vector<host::Sources> tiles_of_weights(const PaddedLayer& layer) {
  std::vector<host::Sources> tiles;
  if (!layer.spectral) return tiles;
  tiles.reserve(SPECTRAL_CHANNELS);
  for (u32 channel = 0; channel < layer.inputs; ++channel) tiles.push_back({channel, layer.width, 0});
  tiles.push_back({layer.window() - 1, 1, layer.lead()});
  return tiles;
}

}  // namespace

u64 LayerStack::fixed_bytes(const Topology& topology, Pass pass) {
  constexpr u64 small_buffers = 1024;
  u64 floats = topology.parameters;
  for (const PaddedLayer& layer : padded_layers(topology, pass)) {
    floats += layer.weight_floats() + (pass == Pass::both ? 3 * layer.gradient_floats() : 0) +
              (layer.spectral ? layer.gradient_floats() : 0);
  }
  return floats * sizeof(float) + small_buffers;
}

u64 LayerStack::largest_fixed_bytes(const Topology& topology, Pass pass) {
  u64 floats = topology.parameters;
  for (const PaddedLayer& layer : padded_layers(topology, pass))
    floats = std::max({floats, layer.weight_floats(), pass == Pass::both ? 2 * layer.gradient_floats() : 0});
  return floats * sizeof(float);
}

LayerStack::LayerStack(NetworkKernels& kernels, const Topology& topology, const BufferSizes& capacity,
                       Pass pass)
    : kernels_(kernels),
      packed_(kernels.device.allocate<float>(topology.parameters)),
      shard_gradients_(kernels.device.allocate<float>(capacity.gradients())),
      loss_sums_(kernels.device.allocate<std::int64_t>(NetworkKernels::loss_sums_size)) {
  Device& device = kernels.device;
  const matrix::Activation activation =
      topology.activation == Activation::sigmoid ? matrix::Activation::sigmoid : matrix::Activation::softsign;
  for (const PaddedLayer& layer : padded_layers(topology, pass)) {
    const std::size_t depth = layers_.size();
    const std::size_t summed = pass == Pass::both ? layer.gradient_floats() : 0;
    layers_.push_back({.layer = layer,
                       .activation = layer.kind == Layer::convolution ? activation : matrix::Activation::none,
                       .weights = device.allocate<float>(layer.weight_floats()),
                       .values = device.allocate<float>(capacity.of(BufferSizes::values, depth)),
                       .windows = device.allocate<float>(capacity.of(BufferSizes::windows, depth)),
                       .deltas = device.allocate<float>(capacity.of(BufferSizes::deltas, depth)),
                       .sums = device.allocate<std::int64_t>(summed),
                       .gradient = device.allocate<float>(summed)});
  }
  const PaddedLayer& first = layers_.front().layer;
  weight_tiles_ = device.upload<host::Sources>(tiles_of_weights(first));
  weight_spectra_ = device.allocate<float>(first.spectral ? first.gradient_floats() : 0);
}

void LayerStack::set_weights(std::span<const float> weights) {
  kernels_.device.write(packed_.view(), weights);
  for (LayerBuffers& buffers : layers_) {
    const PaddedLayer& layer = buffers.layer;
    if (layer.has_weights()) kernels_.pad(layer, packed_, buffers.weights, false);
    if (layer.spectral) kernels_.to_spectra(weight_tiles(), buffers.weights, layer.pitch, 1, weight_spectra_);
  }
}

MatrixView<float> LayerStack::window_matrix(std::size_t depth, std::size_t rows) {
  const PaddedLayer& layer = layers_[depth].layer;
  return {layer.kind == Layer::output ? layers_[depth - 1].values : layers_[depth].windows, rows,
          layer.window(), layer.window_pitch()};
}

void LayerStack::convolve_spectra(const DeviceMicroBatch& micro) {
  LayerBuffers& first = layers_.front();
  // The frames' spectra go into both products, so they carry the scale of both inverse transforms.
  kernels_.to_spectra({micro.tile_frames}, micro.frames, vector_floats, 2.0F / TILE_POINTS, first.deltas);
  kernels_.mix(micro.tile_rows.size(), first.deltas, weight_spectra_, first.layer.pitch, first.windows);
  kernels_.from_spectra({micro.tile_rows}, first.windows, first.layer.pitch, first.activation, first.values);
}

std::size_t LayerStack::correlate_spectra(const DeviceMicroBatch& micro) {
  LayerBuffers& first = layers_.front();
  const In<u32> cuts = micro.layers.front().cuts;
  kernels_.to_spectra({micro.tile_rows}, first.values, first.layer.pitch, 1, first.windows);
  kernels_.correlate(cuts, micro.tile_rows.size(), first.deltas, first.windows, first.layer.pitch,
                     shard_gradients_);
  return cuts.size() - 1;
}

MatrixView<float> LayerStack::forward(const DeviceMicroBatch& micro) {
  In<float> below = micro.frames;
  for (std::size_t depth = 0; depth < layers_.size(); ++depth) {
    LayerBuffers& buffers = layers_[depth];
    const PaddedLayer& layer = buffers.layer;
    const In<host::Sources> sources = micro.layers[depth].sources;
    if (layer.spectral) {
      convolve_spectra(micro);
    } else if (layer.has_weights()) {
      if (layer.kind == Layer::convolution) kernels_.windows(layer, sources, below, buffers.windows);
      matrix::multiply_and_activate(kernels_.product, window_matrix(depth, sources.size()),
                                    {buffers.weights, layer.window(), layer.pitch},
                                    buffers.matrix(sources.size()), buffers.activation);
    } else {
      kernels_.pool(layer, sources, below, buffers.values);
    }
    below = buffers.values;
  }
  return layers_.back().matrix(micro.words.size());
}

void LayerStack::backward(const DeviceMicroBatch& micro, bool is_first, bool is_last) {
  if (is_first) kernels_.device.zero(loss_sums_.view());
  kernels_.loss(layers_.back().layer, micro.words, layers_.back().values, loss_sums_);
  for (std::size_t depth = layers_.size() - 1;; --depth) {
    LayerBuffers& buffers = layers_[depth];
    const PaddedLayer& layer = buffers.layer;
    const DeviceMicroBatch::Tables& tables = micro.layers[depth];
    const std::size_t rows = tables.sources.size();
    if (layer.has_weights()) {
      const std::size_t shards =
          layer.spectral ? correlate_spectra(micro)
                         : matrix::multiply_pieces(kernels_.product, window_matrix(depth, rows),
                                                   buffers.matrix(rows), tables.cuts, shard_gradients_);
      kernels_.total(shards, shard_gradients_, {buffers.sums, buffers.gradient, is_first, is_last},
                     loss_sums_);
    }
    if (!layer.passes_back) return;

    NetworkKernels::Rows above = buffers.rows();
    if (layer.has_weights()) {
      // The windows are no longer needed, so their buffer takes their derivatives.
      const std::size_t inputs = layer.window() - 1;
      const MatrixView<const float> weights{buffers.weights, inputs, layer.pitch};
      kernels_.product.multiply(buffers.matrix(rows), weights.transpose(),
                                MatrixView<float>{buffers.windows, rows, inputs});
      above.deltas = buffers.windows;
    }
    kernels_.gather(tables, above, layers_[depth - 1].rows(), layer.pitch_below);
  }
}

std::vector<Out<std::int64_t>> LayerStack::sums() {
  std::vector<Out<std::int64_t>> all{loss_sums_};
  for (LayerBuffers& buffers : layers_) all.push_back(buffers.sums);
  return all;
}

void LayerStack::finish_sums() {
  for (LayerBuffers& buffers : layers_) {
    if (buffers.layer.has_weights())
      kernels_.total(0, {}, {buffers.sums, buffers.gradient, false, true}, loss_sums_);
  }
}

double LayerStack::take_gradient(std::span<float> gradient) {
  for (LayerBuffers& buffers : layers_) {
    const PaddedLayer& layer = buffers.layer;
    if (layer.spectral)
      kernels_.from_spectra(weight_tiles(), buffers.gradient, layer.pitch, matrix::Activation::none,
                            buffers.weights);
    if (layer.has_weights())
      kernels_.pad(layer, packed_, layer.spectral ? buffers.weights : buffers.gradient, true);
  }
  kernels_.device.read(packed_.view(), gradient);
  const std::vector<std::int64_t> loss_sums = kernels_.device.download(loss_sums_.view());
  u64 loss = 0;
  for (std::size_t lane = 0; lane < vector_floats; ++lane) loss += static_cast<u64>(loss_sums[lane]);
  return loss_sums.back() != 0 ? INFINITY : static_cast<double>(loss) / FIXED_SCALE;
}

}  // namespace equirun::speech
