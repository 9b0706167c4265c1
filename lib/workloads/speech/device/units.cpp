#include "lib/workloads/speech/device/units.hpp"

#include <numeric>
#include <tuple>

#include "lib/base/require.hpp"

namespace equirun::speech {

namespace {

// Each unit has its own copy of the gradient, so it must not be short; yet an hour of them must fill a large GPU.
constexpr u32 unit_frames = 2048;
constexpr u32 unit_spans = 2048;
constexpr std::size_t most_batch_units = 1 << 15;  // See FIXED_LIMIT.

}  // namespace

std::vector<Stretch::Level> Stretch::levels(const Topology& topology) const {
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

Units::Units(const Topology& topology, const Batch& batch) : order(batch.spans.size()) {
  std::iota(order.begin(), order.end(), 0);
  const auto key = [&](u32 index) {
    return std::tuple(batch.spans[index].first, batch.spans[index].end, index);
  };
  std::ranges::sort(order, {}, key);

  const u32 unit_rows = unit_frames / topology.stride;
  for (u32 place = 0; place < order.size(); ++place) {
    const Span& span = batch.spans[order[place]];
    const std::size_t recording = batch.recording_of(span.first);
    require(
        span.first < span.end && span.end <= batch.frames.rows() && span.end <= batch.starts[recording + 1],
        "frames {} to {} do not lie within a recording", span.first, span.end);
    Stretch own{.recording = {batch.starts[recording], batch.starts[recording + 1]},
                .spans = {place, place + 1}};
    own.top = own.rows_of(span, topology);
    Stretch* last = stretches.empty() ? nullptr : &stretches.back();
    if (last != nullptr && last->recording.first == own.recording.first && own.top.first <= last->top.end &&
        own.top.end - last->top.first <= unit_rows && last->spans.size() < unit_spans) {
      last->top.end = std::max(last->top.end, own.top.end);
      ++last->spans.end;
    } else {
      stretches.push_back(own);
    }
  }

  u32 rows = 0;
  u32 spans = 0;
  for (u32 index = 0; index < stretches.size(); ++index) {
    const Stretch& stretch = stretches[index];
    if (units.empty() || rows + stretch.top.size() > unit_rows || spans + stretch.spans.size() > unit_spans) {
      units.push_back({index, index});
      rows = spans = 0;
    }
    rows += stretch.top.size();
    spans += stretch.spans.size();
    ++units.back().end;
  }
  require(units.size() <= most_batch_units, "a batch of {} spans is too large", order.size());
}

}  // namespace equirun::speech
