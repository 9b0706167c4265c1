#include "lib/workloads/speech/device/slice.hpp"

#include <numeric>

namespace equirun::speech {

namespace {

/// Appends a stretch to a slice, layer by layer.
void add_stretch(Slice& slice, const Topology& topology, const Batch& batch, const Units& all,
                 const Stretch& stretch, const PaddedLayer& first_layer) {
  const std::vector<Stretch::Level> levels = stretch.levels(topology);
  // The slice's row for the first of the stretch, in the layer below.
  auto base = static_cast<u32>(slice.frames.size() / vector_floats);
  slice.frames.resize(slice.frames.size() + std::size_t{levels[0].rows.size()} * vector_floats);
  for (u32 row = 0; row < levels[0].rows.size(); ++row) {
    const std::span<const float> frame =
        batch.frames.row(stretch.recording.first + levels[0].rows.first + row);
    *std::ranges::copy(frame, &slice.frames[std::size_t{base + row} * vector_floats]).out = 1;
  }

  for (std::size_t depth = 0; depth < topology.depth(); ++depth) {
    const Layer& layer = topology.layers[depth];
    const auto sources_of = [&](Range own) {
      const Range from = layer.below(own, levels[depth].all);
      const u32 skipped = layer.has_weights() ? layer.lead() - (own.first - from.first) : 0;
      return host::Sources{base + from.first - levels[depth].rows.first, from.size(), skipped};
    };
    std::vector<host::Sources>& sources = slice.layers[depth].sources;
    const auto own_base = static_cast<u32>(sources.size());
    const Range rows = levels[depth + 1].rows;
    for (u32 row = rows.first; row < rows.end; ++row) sources.push_back(sources_of({row, row + 1}));
    for (u32 row = rows.first; depth == 0 && first_layer.spectral && row < rows.end;
         row += first_layer.tile_rows()) {
      const Range tile{row, std::min(row + first_layer.tile_rows(), rows.end)};
      slice.tile_frames.push_back(sources_of(tile));
      slice.tile_rows.push_back({own_base + row - rows.first, tile.size(), 0});
    }
    base = own_base;
  }

  const Layer& pooling = topology.word_pooling();
  std::vector<host::Sources>& parts = slice.layers[topology.depth()].sources;
  for (u32 place = stretch.spans.first; place < stretch.spans.end; ++place) {
    const Span& span = batch.spans[all.order[place]];
    slice.layers.back().sources.push_back({static_cast<u32>(parts.size()), pooling.width, 0});
    slice.words.push_back(span.word);
    for (u32 part = 0; part < pooling.width; ++part) {
      const Range from = pooling.part(stretch.rows_of(span, topology), part);
      parts.push_back({base + from.first - stretch.top.first, from.size(), 0});
    }
    parts.emplace_back();
  }
}

/// Inverts the sources for the backward pass: lists, for each row below, the rows whose derivatives it gathers.
/// A window has a row of derivatives for each of its positions.
void add_tributaries(Slice::Tables& tables, const Layer& layer, std::size_t rows_below) {
  std::vector<u32>& starts = tables.starts;
  starts.assign(rows_below + 2, 0);
  for (const host::Sources& from : tables.sources) {
    for (u32 i = 0; i < from.count; ++i) ++starts[from.first + i + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  tables.tributaries.resize(starts.back());
  starts.pop_back();
  for (u32 row = 0; row < tables.sources.size(); ++row) {
    const host::Sources from = tables.sources[row];
    for (u32 i = 0; i < from.count; ++i) {
      tables.tributaries[starts[from.first + i + 1]++] =
          layer.has_weights()
              ? host::Tributary{row * layer.width + from.skipped + i, 1}
              : host::Tributary{row, layer.norm == 0 ? 1 / static_cast<float>(from.count) : 1};
    }
  }
}

}  // namespace

Slice make_slice(const Topology& topology, const Batch& batch, const Units& all, Range units, Pass pass) {
  const std::vector<PaddedLayer> layers = padded_layers(topology, pass);
  Slice slice{.layers = std::vector<Slice::Tables>(layers.size())};
  const auto cut = [&] {
    for (std::size_t depth = 0; depth < layers.size(); ++depth) {
      Slice::Tables& tables = slice.layers[depth];
      if (pass == Pass::both && layers[depth].has_weights())
        tables.cuts.push_back(
            static_cast<u32>((layers[depth].spectral ? slice.tile_rows : tables.sources).size()));
    }
  };
  cut();
  for (u32 unit = units.first; unit < units.end; ++unit) {
    for (u32 index = all.units[unit].first; index < all.units[unit].end; ++index)
      add_stretch(slice, topology, batch, all, all.stretches[index], layers.front());
    cut();
  }
  for (std::size_t depth = 1; depth < layers.size(); ++depth) {
    if (pass == Pass::both && layers[depth].passes_back)
      add_tributaries(slice.layers[depth], layers[depth], slice.layers[depth - 1].sources.size());
  }
  return slice;
}

DeviceSlice upload_slice(Device& device, const Slice& slice) {
  DeviceSlice there{device.upload<float>(slice.frames), device.upload<u32>(slice.words),
                    device.upload<host::Sources>(slice.tile_frames),
                    device.upload<host::Sources>(slice.tile_rows)};
  there.layers.reserve(slice.layers.size());
  for (const Slice::Tables& tables : slice.layers) {
    there.layers.push_back({device.upload<host::Sources>(tables.sources), device.upload<u32>(tables.cuts),
                            device.upload<u32>(tables.starts),
                            device.upload<host::Tributary>(tables.tributaries)});
  }
  return there;
}

Needs::Needs(const Topology& topology, const Batch& batch, const Units& all, Range unit, Pass pass)
    : Needs(topology.layers.size()) {
  const std::vector<PaddedLayer> layers = padded_layers(topology, pass);
  const u32 parts = topology.word_pooling().width;
  std::vector<std::size_t> rows(layers.size() + 1);  // The frames come first.
  std::size_t pooled_rows = 0;
  std::size_t tiles = 0;
  for (u32 index = unit.first; index < unit.end; ++index) {
    const Stretch& stretch = all.stretches[index];
    const std::vector<Stretch::Level> levels = stretch.levels(topology);
    for (std::size_t level = 0; level < levels.size(); ++level) rows[level] += levels[level].rows.size();
    rows.back() += stretch.spans.size();
    if (layers[0].spectral) tiles += divide_up(levels[1].rows.size(), layers[0].tile_rows());
    for (u32 place = stretch.spans.first; place < stretch.spans.end; ++place)
      pooled_rows += std::max(stretch.rows_of(batch.spans[all.order[place]], topology).size(), parts);
  }
  rows[layers.size() - 1] = rows.back() * (parts + 1);

  floats_[0] = rows[0] * vector_floats + rows.back() + 6 * tiles;
  for (std::size_t depth = 0; depth < layers.size(); ++depth) {
    const PaddedLayer& layer = layers[depth];
    const std::size_t own = rows[depth + 1];
    const bool back = pass == Pass::both && layer.passes_back;
    std::size_t* buffers = &floats_[2 + depth * kinds];
    buffers[values] = own * layer.pitch;
    buffers[windows] =
        layer.kind == Layer::convolution || (back && layer.has_weights()) ? own * layer.window_pitch() : 0;
    buffers[deltas] = back && !layer.has_weights() ? own * layer.pitch : 0;
    if (layer.spectral) {
      buffers[windows] = tiles * TILE_POINTS * layer.pitch;
      buffers[deltas] = tiles * TILE_POINTS * vector_floats;
    }
    const std::size_t tributaries = layer.kind == Layer::word_pooling ? pooled_rows : own * layer.width;
    floats_[0] += 3 * own + 2 + (back ? rows[depth] + 1 + 2 * tributaries : 0);
    if (pass == Pass::both) floats_[1] = std::max(floats_[1], layer.gradient_floats());
  }
}

u64 Needs::bytes() const {
  return std::accumulate(floats_.begin(), floats_.end(), u64{0}) * sizeof(float);
}

u64 Needs::largest_bytes() const {
  return std::ranges::max(floats_) * sizeof(float);
}

Needs Needs::plus(const Needs& other) const {
  Needs sum = other;
  for (std::size_t i = 0; i < floats_.size(); ++i) sum.floats_[i] += floats_[i];
  return sum;
}

Needs Needs::at_least(const Needs& other) const {
  Needs most = other;
  for (std::size_t i = 0; i < floats_.size(); ++i) most.floats_[i] = std::max(most.floats_[i], floats_[i]);
  return most;
}

}  // namespace equirun::speech
