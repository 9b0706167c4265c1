#include "lib/speech/device/kernels.hpp"

namespace equirun::speech {

using host::Sources;

primitives::KernelFile network_file(const primitives::Tuning& tuning) {
  const bool cpu = tuning.cpu_shape();
  return {
      "speech/network.cl", tuning.group_size, {{"TEAM_SIZE", cpu ? 1 : 32}, {"ROWS_PER_TEAM", cpu ? 32 : 1}}};
}

NetworkKernels::NetworkKernels(Device& on, Gemm gemm)
    : device(on),
      product(on, gemm),
      launcher_(on, primitives::default_tuning(on)),
      file_(network_file(launcher_.tuning)),
      team_size_(file_.defines.at("TEAM_SIZE")),
      rows_per_team_(file_.defines.at("ROWS_PER_TEAM")) {}

std::size_t NetworkKernels::groups_for_rows(std::size_t rows, std::size_t per_team) const {
  return divide_up(rows, per_team * file_.group_size / team_size_);
}

std::size_t NetworkKernels::groups_for_items(std::size_t items) const {
  return divide_up(items, rows_per_team_ * file_.group_size);
}

void NetworkKernels::windows(const PaddedLayer& layer, In<Sources> sources, In<float> below, Out<float> out) {
  const auto rows = narrow<u32>(sources.size());
  launcher_.launch<u32, In<Sources>, u32, u32, In<float>, u32, Out<float>, u32>(
      file_, "speech_windows", groups_for_rows(rows, rows_per_team_), rows, sources, layer.width,
      layer.channels(), below, layer.pitch_below, out, layer.window_pitch());
}

void NetworkKernels::pool(const PaddedLayer& layer, In<Sources> sources, In<float> below, Out<float> out) {
  const auto rows = narrow<u32>(sources.size());
  launcher_.launch<u32, In<Sources>, u32, In<float>, u32, Out<float>>(
      file_, "speech_pool", groups_for_rows(rows, rows_per_team_), rows, sources, layer.norm, below,
      layer.pitch, out);
}

void NetworkKernels::loss(const PaddedLayer& output, In<u32> words, Out<float> logits, Out<i64> tally) {
  const auto spans = narrow<u32>(words.size());
  launcher_.launch<u32, In<u32>, u32, Out<float>, u32, Out<i64>>(
      file_, "speech_loss", groups_for_rows(spans, ROWS_PER_TURN), spans, words, output.units, logits,
      output.pitch, tally);
}

void NetworkKernels::gather(const PaddedLayer& layer, const DeviceSlice::Tables& tables, Rows above,
                            matrix::Squash squash_below, Rows below) {
  const auto rows = narrow<u32>(tables.starts.size() - 1);
  launcher_
      .launch<u32, In<u32>, In<host::Tributary>, u32, In<float>, In<float>, u32, In<float>, u32, Out<float>>(
          file_, "speech_gather", groups_for_rows(rows, rows_per_team_), rows, tables.starts,
          tables.tributaries, layer.norm, above.deltas, above.values, static_cast<u32>(squash_below),
          below.values, layer.pitch_below, below.deltas);
}

void NetworkKernels::total(std::size_t units, In<float> gradients, const Totals& totals, Out<i64> tally) {
  const auto count = narrow<u32>(totals.floats.size());
  const std::size_t lanes_per_item = launcher_.tuning.cpu_shape() ? vector_floats : 4;
  launcher_.launch<u32, u32, In<float>, u32, u32, Out<i64>, Out<float>, Out<i64>>(
      file_, "speech_total", groups_for_items(count / lanes_per_item), count, narrow<u32>(units), gradients,
      totals.is_first ? 1 : 0, totals.is_last ? 1 : 0, totals.sums, totals.floats, tally);
}

void NetworkKernels::scan(const Topology& topology, u32 first_frame, u32 frames, In<u32> lengths,
                          In<float> votes, In<float> biases, Out<host::Peak> found) {
  launcher_.launch<u32, u32, u32, u32, In<u32>, u32, u32, u32, In<float>, In<float>, u32, Out<host::Peak>>(
      file_, "speech_scan", groups_for_items(found.size()), narrow<u32>(found.size()), first_frame,
      Sweep::step, frames, lengths, narrow<u32>(lengths.size()), topology.stride,
      topology.word_pooling().width, votes, biases, pitch_of(topology.output().units), found);
}

}  // namespace equirun::speech
