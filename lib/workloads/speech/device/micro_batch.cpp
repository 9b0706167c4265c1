#include "lib/workloads/speech/device/micro_batch.hpp"

#include <numeric>
#include <tuple>

#include "lib/base/require.hpp"

namespace equirun::speech {

namespace {

// Each shard writes a whole gradient, so it must not be short. But an hour of sound must make enough to fill a GPU.
constexpr u32 shard_frames = 2048;
constexpr u32 shard_spans = 2048;
constexpr std::size_t most_shards = 1 << 15;  // See FIXED_LIMIT.

void add_segment(MicroBatch& micro, const Shards& all, const Segment& segment,
                 const PaddedLayer& first_layer) {
  const Topology& topology = all.topology;
  const std::vector<Segment::Level> levels = segment.levels(topology);
  // The micro-batch's row at which the segment starts, in the layer below.
  auto base = static_cast<u32>(micro.frames.size() / vector_floats);
  micro.frames.resize(micro.frames.size() + std::size_t{levels[0].rows.size()} * vector_floats);
  for (u32 row = 0; row < levels[0].rows.size(); ++row) {
    const std::span<const float> frame =
        all.batch.frames.row(segment.recording.first + levels[0].rows.first + row);
    *std::ranges::copy(frame, &micro.frames[std::size_t{base + row} * vector_floats]).out = 1;
  }

  for (std::size_t depth = 0; depth < topology.depth(); ++depth) {
    const Layer& layer = topology.layers[depth];
    const auto sources_of = [&](Range own) {
      const Range from = layer.below(own, levels[depth].all);
      const u32 skipped = layer.has_weights() ? layer.lead() - (own.first - from.first) : 0;
      return host::Sources{base + from.first - levels[depth].rows.first, from.size(), skipped};
    };
    std::vector<host::Sources>& sources = micro.layers[depth].sources;
    const auto own_base = static_cast<u32>(sources.size());
    const Range rows = levels[depth + 1].rows;
    for (u32 row = rows.first; row < rows.end; ++row) sources.push_back(sources_of({row, row + 1}));
    for (u32 row = rows.first; depth == 0 && first_layer.spectral && row < rows.end;
         row += first_layer.tile_rows()) {
      const Range tile{row, std::min(row + first_layer.tile_rows(), rows.end)};
      micro.tile_frames.push_back(sources_of(tile));
      micro.tile_rows.push_back({own_base + row - rows.first, tile.size(), 0});
    }
    base = own_base;
  }

  const Layer& pooling = topology.word_pooling();
  std::vector<host::Sources>& parts = micro.layers[topology.depth()].sources;
  for (u32 place = segment.spans.first; place < segment.spans.end; ++place) {
    const Span& span = all.batch.spans[all.order[place]];
    micro.layers.back().sources.push_back({static_cast<u32>(parts.size()), pooling.width, 0});
    micro.words.push_back(span.word);
    for (u32 part = 0; part < pooling.width; ++part) {
      const Range from = pooling.part(segment.rows_of(span, topology), part);
      parts.push_back({base + from.first - segment.top.first, from.size(), 0});
    }
    parts.emplace_back();
  }
}

/// Transposes the table of sources for the backward pass: lists, for each row below, the rows that were computed
/// from it. A window has a row of derivatives for each of its positions.
void add_consumers(MicroBatch::Tables& tables, const Layer& layer, std::size_t rows_below) {
  std::vector<u32>& starts = tables.starts;
  starts.assign(rows_below + 2, 0);
  for (const host::Sources& from : tables.sources) {
    for (u32 i = 0; i < from.count; ++i) ++starts[from.first + i + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  tables.consumers.resize(starts.back());
  starts.pop_back();
  for (u32 row = 0; row < tables.sources.size(); ++row) {
    const host::Sources from = tables.sources[row];
    for (u32 i = 0; i < from.count; ++i) {
      tables.consumers[starts[from.first + i + 1]++] =
          layer.has_weights() ? host::Consumer{row * layer.width + from.skipped + i, 1}
                              : host::Consumer{row, layer.norm == 0 ? 1 / static_cast<float>(from.count) : 1};
    }
  }
}

}  // namespace

std::vector<Segment::Level> Segment::levels(const Topology& topology) const {
  const std::size_t depth = topology.depth();
  std::vector<Level> levels(depth + 1);
  levels[0].all = recording.size();
  for (std::size_t i = 0; i < depth; ++i)
    levels[i + 1].all = topology.layers[i].above({0, levels[i].all}).end;
  levels[depth].rows = top;
  for (std::size_t i = depth; i-- > 0;)
    levels[i].rows = topology.layers[i].below(levels[i + 1].rows, levels[i].all);
  return levels;
}

Shards::Shards(const Topology& network, const Batch& whole)
    : topology(network), batch(whole), order(batch.spans.size()) {
  std::iota(order.begin(), order.end(), 0);
  const auto key = [&](u32 index) {
    return std::tuple(batch.spans[index].first, batch.spans[index].end, index);
  };
  std::ranges::sort(order, {}, key);

  const u32 shard_rows = shard_frames / topology.stride;
  for (u32 place = 0; place < order.size(); ++place) {
    const Span& span = batch.spans[order[place]];
    const std::size_t recording = batch.recording_of(span.first);
    require(
        span.first < span.end && span.end <= batch.frames.rows() && span.end <= batch.starts[recording + 1],
        "frames {} to {} do not lie within a recording", span.first, span.end);
    Segment own{.recording = {batch.starts[recording], batch.starts[recording + 1]},
                .spans = {place, place + 1}};
    own.top = own.rows_of(span, topology);
    Segment* last = segments.empty() ? nullptr : &segments.back();
    if (last != nullptr && last->recording.first == own.recording.first && own.top.first <= last->top.end &&
        own.top.end - last->top.first <= shard_rows && last->spans.size() < shard_spans) {
      last->top.end = std::max(last->top.end, own.top.end);
      ++last->spans.end;
    } else {
      segments.push_back(own);
    }
  }

  u32 rows = 0;
  u32 spans = 0;
  for (u32 index = 0; index < segments.size(); ++index) {
    const Segment& segment = segments[index];
    if (ranges.empty() || rows + segment.top.size() > shard_rows ||
        spans + segment.spans.size() > shard_spans) {
      ranges.push_back({index, index});
      rows = spans = 0;
    }
    rows += segment.top.size();
    spans += segment.spans.size();
    ++ranges.back().end;
  }
  require(ranges.size() <= most_shards, "a batch of {} spans is too large", order.size());
}

MicroBatch make_micro_batch(const Shards& all, Range shards, Pass pass) {
  const std::vector<PaddedLayer> layers = padded_layers(all.topology, pass);
  MicroBatch micro{.layers = std::vector<MicroBatch::Tables>(layers.size())};
  const auto cut = [&] {
    for (std::size_t depth = 0; depth < layers.size(); ++depth) {
      MicroBatch::Tables& tables = micro.layers[depth];
      if (pass == Pass::both && layers[depth].has_weights())
        tables.cuts.push_back(
            static_cast<u32>((layers[depth].spectral ? micro.tile_rows : tables.sources).size()));
    }
  };
  cut();
  for (u32 shard = shards.first; shard < shards.end; ++shard) {
    for (u32 index = all.ranges[shard].first; index < all.ranges[shard].end; ++index)
      add_segment(micro, all, all.segments[index], layers.front());
    cut();
  }
  for (std::size_t depth = 1; depth < layers.size(); ++depth) {
    if (pass == Pass::both && layers[depth].passes_back)
      add_consumers(micro.layers[depth], layers[depth], micro.layers[depth - 1].sources.size());
  }
  return micro;
}

DeviceMicroBatch upload_micro_batch(Device& device, const MicroBatch& micro) {
  DeviceMicroBatch there{device.upload<float>(micro.frames), device.upload<u32>(micro.words),
                         device.upload<host::Sources>(micro.tile_frames),
                         device.upload<host::Sources>(micro.tile_rows)};
  there.layers.reserve(micro.layers.size());
  for (const MicroBatch::Tables& tables : micro.layers) {
    there.layers.push_back({device.upload<host::Sources>(tables.sources), device.upload<u32>(tables.cuts),
                            device.upload<u32>(tables.starts),
                            device.upload<host::Consumer>(tables.consumers)});
  }
  return there;
}

BufferSizes::BufferSizes(const Shards& all, Range shard, Pass pass)
    : BufferSizes(all.topology.layers.size()) {
  const std::vector<PaddedLayer> layers = padded_layers(all.topology, pass);
  const u32 parts = all.topology.word_pooling().width;
  std::vector<std::size_t> rows(layers.size() + 1);  // The frames come first.
  std::size_t pooled_rows = 0;
  std::size_t tiles = 0;
  for (u32 index = shard.first; index < shard.end; ++index) {
    const Segment& segment = all.segments[index];
    const std::vector<Segment::Level> levels = segment.levels(all.topology);
    for (std::size_t level = 0; level < levels.size(); ++level) rows[level] += levels[level].rows.size();
    rows.back() += segment.spans.size();
    if (layers[0].spectral) tiles += divide_up(levels[1].rows.size(), layers[0].tile_rows());
    for (u32 place = segment.spans.first; place < segment.spans.end; ++place)
      pooled_rows += std::max(segment.rows_of(all.batch.spans[all.order[place]], all.topology).size(), parts);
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
    const std::size_t consumers = layer.kind == Layer::word_pooling ? pooled_rows : own * layer.width;
    floats_[0] += 3 * own + 2 + (back ? rows[depth] + 1 + 2 * consumers : 0);
    if (pass == Pass::both) floats_[1] = std::max(floats_[1], layer.gradient_floats());
  }
}

u64 BufferSizes::bytes() const {
  return std::accumulate(floats_.begin(), floats_.end(), u64{0}) * sizeof(float);
}

BufferSizes BufferSizes::plus(const BufferSizes& other) const {
  BufferSizes sum = other;
  for (std::size_t i = 0; i < floats_.size(); ++i) sum.floats_[i] += floats_[i];
  return sum;
}

BufferSizes BufferSizes::at_least(const BufferSizes& other) const {
  BufferSizes most = other;
  for (std::size_t i = 0; i < floats_.size(); ++i) most.floats_[i] = std::max(most.floats_[i], floats_[i]);
  return most;
}

}  // namespace equirun::speech
