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

u64 Stack::fixed_bytes(const Topology& topology, Pass pass) {
  constexpr u64 small_buffers = 1024;
  u64 floats = topology.parameters;
  for (const PaddedLayer& layer : padded_layers(topology, pass)) {
    floats += layer.weight_floats() + (pass == Pass::both ? 3 * layer.gradient_floats() : 0) +
              (layer.spectral ? layer.gradient_floats() : 0);
  }
  return floats * sizeof(float) + small_buffers;
}

u64 Stack::largest_fixed_bytes(const Topology& topology, Pass pass) {
  u64 floats = topology.parameters;
  for (const PaddedLayer& layer : padded_layers(topology, pass))
    floats = std::max({floats, layer.weight_floats(), pass == Pass::both ? 2 * layer.gradient_floats() : 0});
  return floats * sizeof(float);
}

Stack::Stack(NetworkKernels& kernels, const Topology& topology, const Needs& room, Pass pass)
    : kernels_(kernels),
      packed_(kernels.device.allocate<float>(topology.parameters)),
      unit_gradients_(kernels.device.allocate<float>(room.gradients())),
      tally_(kernels.device.allocate<std::int64_t>(NetworkKernels::tally_size)) {
  Device& device = kernels.device;
  const matrix::Squash squash =
      topology.activation == Activation::sigmoid ? matrix::Squash::sigmoid : matrix::Squash::softsign;
  for (const PaddedLayer& layer : padded_layers(topology, pass)) {
    const std::size_t depth = storeys_.size();
    const std::size_t summed = pass == Pass::both ? layer.gradient_floats() : 0;
    storeys_.push_back({.layer = layer,
                        .squash = layer.kind == Layer::convolution ? squash : matrix::Squash::none,
                        .weights = device.allocate<float>(layer.weight_floats()),
                        .values = device.allocate<float>(room.of(Needs::values, depth)),
                        .windows = device.allocate<float>(room.of(Needs::windows, depth)),
                        .deltas = device.allocate<float>(room.of(Needs::deltas, depth)),
                        .sums = device.allocate<std::int64_t>(summed),
                        .gradient = device.allocate<float>(summed)});
  }
  const PaddedLayer& first = storeys_.front().layer;
  weight_tiles_ = device.upload<host::Sources>(tiles_of_weights(first));
  weight_spectra_ = device.allocate<float>(first.spectral ? first.gradient_floats() : 0);
}

void Stack::set_weights(std::span<const float> weights) {
  kernels_.device.write(packed_.view(), weights);
  for (Storey& storey : storeys_) {
    const PaddedLayer& layer = storey.layer;
    if (layer.has_weights()) kernels_.pad(layer, packed_, storey.weights, false);
    if (layer.spectral) kernels_.to_spectra(weight_tiles(), storey.weights, layer.pitch, 1, weight_spectra_);
  }
}

MatrixView<float> Stack::window_matrix(std::size_t depth, std::size_t rows) {
  const PaddedLayer& layer = storeys_[depth].layer;
  return {layer.kind == Layer::output ? storeys_[depth - 1].values : storeys_[depth].windows, rows,
          layer.window(), layer.window_pitch()};
}

void Stack::convolve_spectra(const DeviceSlice& slice) {
  Storey& first = storeys_.front();
  // The frames' spectra go into both products, so they carry the scale of both inverse transforms.
  kernels_.to_spectra({slice.tile_frames}, slice.frames, vector_floats, 2.0F / TILE_POINTS, first.deltas);
  kernels_.mix(slice.tile_rows.size(), first.deltas, weight_spectra_, first.layer.pitch, first.windows);
  kernels_.from_spectra({slice.tile_rows}, first.windows, first.layer.pitch, first.squash, first.values);
}

std::size_t Stack::correlate_spectra(const DeviceSlice& slice) {
  Storey& first = storeys_.front();
  const In<u32> cuts = slice.layers.front().cuts;
  kernels_.to_spectra({slice.tile_rows}, first.values, first.layer.pitch, 1, first.windows);
  kernels_.correlate(cuts, slice.tile_rows.size(), first.deltas, first.windows, first.layer.pitch,
                     unit_gradients_);
  return cuts.size() - 1;
}

MatrixView<float> Stack::forward(const DeviceSlice& slice) {
  In<float> below = slice.frames;
  for (std::size_t depth = 0; depth < storeys_.size(); ++depth) {
    Storey& storey = storeys_[depth];
    const PaddedLayer& layer = storey.layer;
    const In<host::Sources> sources = slice.layers[depth].sources;
    if (layer.spectral) {
      convolve_spectra(slice);
    } else if (layer.has_weights()) {
      if (layer.kind == Layer::convolution) kernels_.windows(layer, sources, below, storey.windows);
      matrix::multiply_and_squash(kernels_.product, window_matrix(depth, sources.size()),
                                  {storey.weights, layer.window(), layer.pitch},
                                  storey.matrix(sources.size()), storey.squash);
    } else {
      kernels_.pool(layer, sources, below, storey.values);
    }
    below = storey.values;
  }
  return storeys_.back().matrix(slice.words.size());
}

void Stack::backward(const DeviceSlice& slice, bool is_first, bool is_last) {
  if (is_first) kernels_.device.zero(tally_.view());
  kernels_.loss(storeys_.back().layer, slice.words, storeys_.back().values, tally_);
  for (std::size_t depth = storeys_.size() - 1;; --depth) {
    Storey& storey = storeys_[depth];
    const PaddedLayer& layer = storey.layer;
    const DeviceSlice::Tables& tables = slice.layers[depth];
    const std::size_t rows = tables.sources.size();
    if (layer.has_weights()) {
      const std::size_t units =
          layer.spectral ? correlate_spectra(slice)
                         : matrix::multiply_pieces(kernels_.product, window_matrix(depth, rows),
                                                   storey.matrix(rows), tables.cuts, unit_gradients_);
      kernels_.total(units, unit_gradients_, {storey.sums, storey.gradient, is_first, is_last}, tally_);
    }
    if (!layer.passes_back) return;

    NetworkKernels::Rows above = storey.rows();
    if (layer.has_weights()) {
      // The windows are no longer needed, so their buffer takes their derivatives.
      const std::size_t inputs = layer.window() - 1;
      const MatrixView<const float> weights{storey.weights, inputs, layer.pitch};
      kernels_.product.multiply(storey.matrix(rows), weights.transpose(),
                                MatrixView<float>{storey.windows, rows, inputs});
      above.deltas = storey.windows;
    }
    kernels_.gather(tables, above, storeys_[depth - 1].rows(), layer.pitch_below);
  }
}

std::vector<Out<std::int64_t>> Stack::sums() {
  std::vector<Out<std::int64_t>> all{tally_};
  for (Storey& storey : storeys_) all.push_back(storey.sums);
  return all;
}

void Stack::close() {
  for (Storey& storey : storeys_) {
    if (storey.layer.has_weights())
      kernels_.total(0, {}, {storey.sums, storey.gradient, false, true}, tally_);
  }
}

double Stack::take_gradient(std::span<float> gradient) {
  for (Storey& storey : storeys_) {
    const PaddedLayer& layer = storey.layer;
    if (layer.spectral)
      kernels_.from_spectra(weight_tiles(), storey.gradient, layer.pitch, matrix::Squash::none,
                            storey.weights);
    if (layer.has_weights())
      kernels_.pad(layer, packed_, layer.spectral ? storey.weights : storey.gradient, true);
  }
  kernels_.device.read(packed_.view(), gradient);
  const std::vector<std::int64_t> tally = kernels_.device.download(tally_.view());
  u64 loss = 0;
  for (std::size_t lane = 0; lane < vector_floats; ++lane) loss += static_cast<u64>(tally[lane]);
  return tally.back() != 0 ? INFINITY : static_cast<double>(loss) / FIXED_SCALE;
}

}  // namespace equirun::speech
