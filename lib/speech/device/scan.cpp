// Scanning without a pooled row for every span; see speech_scan.
#include "lib/speech/device/device_networks.hpp"

namespace equirun::speech {

namespace {

/// The output layer's weights with the parts side by side, as speech_scan wants them applied.
std::vector<float> vote_weights(const Layer& output, std::span<const float> weights) {
  const std::size_t pitch = pitch_of(output.units);
  std::vector<float> table(std::size_t{output.inputs} * output.width * pitch);
  for (std::size_t row = 0; row + 1 < output.weight_rows(); ++row) {
    std::ranges::transform(weights.subspan(output.first_weight + row * output.units, output.units),
                           &table[(row % output.inputs * output.width + row / output.inputs) * pitch],
                           host::flushed_weight);
  }
  return table;
}

std::vector<float> biases_by_length(const Layer& output, std::span<const float> weights, const Sweep& sweep) {
  const std::size_t pitch = pitch_of(output.units);
  std::vector<float> table(sweep.lengths.size() * pitch, -INFINITY);
  for (u32 word = 0; word < output.units; ++word) {
    for (u32 length = sweep.words[word].first; length < sweep.words[word].end; ++length)
      table[length * pitch + word] = host::flushed_weight(weights.last(output.units)[word]);
  }
  return table;
}

/// A sweep, cut into slices of so many starts. Each is a unit of one stretch without spans.
struct SweepSlices {
  SweepSlices(const Topology& topology, const Batch& recording, const Sweep& sweep, u32 starts_in_each)
      : starts(starts_in_each), room(topology.layers.size()) {
    const auto frames = static_cast<u32>(recording.frames.rows());
    for (u32 first = sweep.starts.first; first < sweep.starts.end; first += starts * Sweep::step) {
      const u32 last = std::min(first + (starts - 1) * Sweep::step, sweep.starts.end - 1);
      const Range top = topology.top({first, std::min(last + sweep.lengths.back(), frames)});
      const auto index = static_cast<u32>(units.units.size());
      units.stretches.push_back({{0, frames}, top});
      units.units.push_back({index, index + 1});
      room = room.at_least({topology, recording, units, units.units.back(), Pass::forward});
      votes = std::max(votes,
                       std::size_t{top.size()} * topology.output().width * pitch_of(topology.output().units));
    }
  }

  [[nodiscard]] u64 bytes() const {
    return room.bytes() + votes * sizeof(float) + starts * sizeof(host::Peak);
  }

  u32 starts;
  Units units;
  Needs room;
  std::size_t votes = 0;
};

}  // namespace

std::vector<Candidate> DeviceNetworks::scan(const Topology& topology, std::span<const float> weights,
                                            Batch recording, const Sweep& sweep) {
  if (topology.word_pooling().norm != 0)
    return Networks::scan(topology, weights, std::move(recording), sweep);
  Device& device = kernels_.device;
  const Layer& output = topology.output();
  const std::size_t pitch = pitch_of(output.units);
  const std::size_t votes_pitch = output.width * pitch;
  const Buffer<float> voting = device.upload<float>(vote_weights(output, weights));
  const Buffer<float> biases = device.upload<float>(biases_by_length(output, weights, sweep));
  const Buffer<u32> lengths = device.upload<u32>(sweep.lengths);

  constexpr u32 fewest_starts = 64;
  const u64 fixed_bytes = Stack::fixed_bytes(topology, Pass::forward);
  const u64 most = std::min({spare_bytes(fixed_bytes, 0), slice_bytes, device.info().max_buffer_bytes});
  SweepSlices slices(topology, recording, sweep, sweep.size());
  while (slices.bytes() > most && slices.starts > fewest_starts)
    slices = {topology, recording, sweep, (slices.starts + 1) / 2};
  spare_bytes(fixed_bytes, slices.bytes());

  Stack stack(kernels_, topology, slices.room, Pass::forward);
  stack.set_weights(weights);
  Buffer<float> votes = device.allocate<float>(slices.votes);
  Buffer<host::Peak> peaks = device.allocate<host::Peak>(slices.starts);
  std::vector<Candidate> best;
  best.reserve(sweep.size());
  for (const Range unit : slices.units.units) {
    const DeviceSlice current =
        upload_slice(device, make_slice(topology, recording, slices.units, unit, Pass::forward));
    MatrixView<float> top = stack.forward(current, topology.depth());
    top.columns = output.inputs;
    matrix::multiply_and_squash(kernels_.product, top, {voting, output.inputs, votes_pitch},
                                {votes, top.rows, votes_pitch}, matrix::Squash::none);

    const Stretch& stretch = slices.units.stretches[unit.first];
    const u32 origin = stretch.top.first * topology.stride;
    const u32 first = sweep.starts.first + static_cast<u32>(best.size()) * Sweep::step;
    const Out<host::Peak> found =
        peaks.slice(0, std::min<std::size_t>(slices.starts, sweep.size() - best.size()));
    kernels_.scan(topology, first - origin, stretch.recording.end - origin, lengths, votes, biases, found);
    for (const host::Peak& peak : device.download(found))
      best.push_back(
          {peak.logit, static_cast<u32>(peak.index / pitch), static_cast<u32>(peak.index % pitch)});
  }
  return best;
}

}  // namespace equirun::speech
