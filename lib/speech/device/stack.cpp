#include "lib/speech/device/stack.hpp"

namespace equirun::speech {

u64 Stack::fixed_bytes(const Topology& topology, Pass pass) {
  u64 floats = 0;
  for (const PaddedLayer& layer : padded_layers(topology)) floats += layer.weight_floats();
  return floats * sizeof(float) * (pass == Pass::both ? 4 : 1) +
         NetworkKernels::tally_size * sizeof(std::int64_t);
}

Stack::Stack(NetworkKernels& kernels, const Topology& topology, const Needs& room, Pass pass)
    : kernels_(kernels),
      unit_gradients_(kernels.device.allocate<float>(room.gradients())),
      tally_(kernels.device.allocate<std::int64_t>(NetworkKernels::tally_size)) {
  Device& device = kernels.device;
  const matrix::Squash squash =
      topology.activation == Activation::sigmoid ? matrix::Squash::sigmoid : matrix::Squash::softsign;
  for (const PaddedLayer& layer : padded_layers(topology)) {
    const std::size_t depth = storeys_.size();
    const std::size_t summed = pass == Pass::both ? layer.weight_floats() : 0;
    storeys_.push_back({.layer = layer,
                        .squash = layer.kind == Layer::convolution ? squash : matrix::Squash::none,
                        .weights = device.allocate<float>(layer.weight_floats()),
                        .values = device.allocate<float>(room.of(Needs::values, depth)),
                        .windows = device.allocate<float>(room.of(Needs::windows, depth)),
                        .deltas = device.allocate<float>(room.of(Needs::deltas, depth)),
                        .sums = device.allocate<std::int64_t>(summed),
                        .gradient = device.allocate<float>(summed),
                        .on_host = std::vector<float>(layer.weight_floats())});
  }
}

void Stack::set_weights(std::span<const float> weights) {
  for (Storey& storey : storeys_) {
    std::ranges::fill(storey.on_host, 0.0F);
    storey.layer.for_each_weight_row([&](std::size_t from, std::size_t to) {
      std::ranges::transform(weights.subspan(from, storey.layer.units), &storey.on_host[to],
                             [](float weight) { return flushed_weight(weight); });
    });
    kernels_.device.write(storey.weights.view(), storey.on_host);
  }
}

MatrixView<float> Stack::forward(const DeviceSlice& slice, std::size_t layers) {
  In<float> below = slice.frames;
  for (std::size_t depth = 0; depth < layers; ++depth) {
    Storey& storey = storeys_[depth];
    const PaddedLayer& layer = storey.layer;
    const In<host::Sources> sources = slice.layers[depth].sources;
    if (layer.has_weights()) {
      kernels_.windows(layer, sources, below, storey.windows);
      matrix::multiply_and_squash(kernels_.product, storey.window_matrix(sources.size()),
                                  {storey.weights, layer.window(), layer.pitch},
                                  storey.matrix(sources.size()), storey.squash);
    } else {
      kernels_.pool(layer, sources, below, storey.values);
    }
    below = storey.values;
  }
  return storeys_[layers - 1].matrix(slice.layers[layers - 1].sources.size());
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
      const std::size_t units = matrix::multiply_pieces(kernels_.product, storey.window_matrix(rows),
                                                        storey.matrix(rows), tables.cuts, unit_gradients_);
      kernels_.total(units, unit_gradients_, {storey.sums, storey.gradient, is_first, is_last}, tally_);
    }
    if (!layer.passes_back) return;

    NetworkKernels::Rows above = storey.rows();
    if (layer.has_weights()) {
      // The windows have done their work, and make room for their own derivatives.
      const std::size_t inputs = layer.window() - 1;
      const MatrixView<const float> weights{storey.weights, inputs, layer.pitch};
      kernels_.product.multiply(storey.matrix(rows), weights.transpose(),
                                MatrixView<float>{storey.windows, rows, inputs});
      above.deltas = storey.windows;
    }
    kernels_.gather(layer, tables, above, storeys_[depth - 1].squash, storeys_[depth - 1].rows());
  }
}

double Stack::take_gradient(std::span<float> gradient) {
  for (Storey& storey : storeys_) {
    kernels_.device.read(storey.gradient.view(), storey.on_host);
    storey.layer.for_each_weight_row([&](std::size_t to, std::size_t from) {
      std::copy_n(&storey.on_host[from], storey.layer.units, &gradient[to]);
    });
  }
  const std::vector<std::int64_t> tally = kernels_.device.download(tally_.view());
  // The shapes keep the lanes in different orders, so they are added as integers.
  u64 loss = 0;
  for (std::size_t lane = 0; lane < vector_floats; ++lane) loss += static_cast<u64>(tally[lane]);
  return tally.back() != 0 ? INFINITY : static_cast<double>(loss) / FIXED_SCALE;
}

}  // namespace equirun::speech
