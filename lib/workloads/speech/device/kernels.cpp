#include "lib/workloads/speech/device/kernels.hpp"

#include <bit>

namespace equirun::speech {

using host::Sources;

namespace {

// The bytes and flops that the profile reports.
Work transforms(std::size_t tiles, std::size_t pitch) {
  const std::size_t points = tiles * TILE_POINTS * pitch;
  return {2 * points * sizeof(float), 15 * points};  // A real transform of n points takes 2.5 n log2 n.
}

Work spectral_products(std::size_t tiles, std::size_t pitch) {
  const std::size_t points = tiles * TILE_POINTS * pitch;
  return {points * sizeof(float), 4 * points * FeatureSettings::coefficients};
}

}  // namespace

primitives::KernelFile network_file(const primitives::Tuning& tuning) {
  const bool cpu = tuning.cpu_shape();
  return {"speech/network.cl",
          tuning.group_size,
          {{"ITEMS_PER_ROW", cpu ? 1 : 32}, {"ROWS_PER_ITEM", cpu ? 32 : 1}}};
}

primitives::KernelFile spectral_file(const primitives::Tuning& tuning, const DeviceInfo& info,
                                     const TunedSettings& tuned) {
  if (tuning.cpu_shape()) return {"speech/spectral.cl", 1, {{"TILES_AHEAD", 1}}};
  // These kernels take many registers, so small groups fill a GPU better.
  const std::size_t group_size =
      std::min(tunable::spectra_group_size.in(tuned), std::bit_floor(info.max_group_size));
  return {"speech/spectral.cl", group_size, {{"TILES_AHEAD", tunable::tiles_ahead.in(tuned, info.family)}}};
}

NetworkKernels::NetworkKernels(Device& on, Gemm gemm)
    : device(on),
      product(on, gemm),
      launcher_(on, primitives::choose_tuning(on)),
      file_(network_file(launcher_.tuning)),
      spectral_file_(spectral_file(launcher_.tuning, on.info(), on.tuning())),
      items_per_row_(file_.defines.at("ITEMS_PER_ROW")),
      rows_per_item_(file_.defines.at("ROWS_PER_ITEM")) {}

std::size_t NetworkKernels::groups_for_rows(std::size_t rows, std::size_t per_item) const {
  return divide_up(rows, per_item * file_.group_size / items_per_row_);
}

std::size_t NetworkKernels::groups_for_cells(std::size_t lines, std::size_t cells_in_each) const {
  return launcher_.tuning.cpu_shape() ? lines : lines * divide_up(cells_in_each, spectral_file_.group_size);
}

void NetworkKernels::pad(const PaddedLayer& layer, Out<float> packed, Out<float> padded, bool is_back) {
  launcher_.launch<u32, u32, u32, u32, u32, u32, u32, Out<float>, Out<float>>(
      file_, "speech_pad", groups_for_rows(layer.window(), rows_per_item_), layer.window(), layer.inputs,
      layer.channels(), layer.units, layer.pitch, is_back ? 1 : 0, narrow<u32>(layer.first_weight), packed,
      padded);
}

void NetworkKernels::windows(const PaddedLayer& layer, In<Sources> sources, In<float> below, Out<float> out) {
  const auto rows = narrow<u32>(sources.size());
  launcher_.launch<u32, In<Sources>, u32, u32, In<float>, u32, Out<float>, u32>(
      file_, "speech_windows", groups_for_rows(rows, rows_per_item_), rows, sources, layer.width,
      layer.channels(), below, layer.pitch_below, out, layer.window_pitch());
}

void NetworkKernels::pool(const PaddedLayer& layer, In<Sources> sources, In<float> below, Out<float> out) {
  const auto rows = narrow<u32>(sources.size());
  launcher_.launch<u32, In<Sources>, u32, In<float>, u32, Out<float>>(
      file_, "speech_pool", groups_for_rows(rows, rows_per_item_), rows, sources, layer.norm, below,
      layer.pitch, out);
}

void NetworkKernels::loss(const PaddedLayer& output, In<u32> words, Out<float> logits, Out<i64> loss_sums) {
  const auto spans = narrow<u32>(words.size());
  launcher_.launch<u32, In<u32>, u32, Out<float>, u32, Out<i64>>(
      file_, "speech_loss", groups_for_rows(spans, LOSS_ROWS_PER_ITEM), spans, words, output.units, logits,
      output.pitch, loss_sums);
}

void NetworkKernels::gather(const DeviceMicroBatch::Tables& tables, const Rows& above, const Rows& below,
                            u32 pitch) {
  const auto rows = narrow<u32>(tables.starts.size() - 1);
  launcher_.launch<u32, In<u32>, In<host::Consumer>, u32, In<float>, In<float>, u32, u32, In<float>, u32,
                   Out<float>>(file_, "speech_gather", groups_for_rows(rows, rows_per_item_), rows,
                               tables.starts, tables.consumers, above.norm, above.deltas, above.values,
                               below.norm, static_cast<u32>(below.activation), below.values, pitch,
                               below.deltas);
}

void NetworkKernels::total(std::size_t shards, In<float> gradients, const Totals& totals,
                           Out<i64> loss_sums) {
  const auto count = narrow<u32>(totals.floats.size());
  const std::size_t lanes_per_item = launcher_.tuning.cpu_shape() ? vector_floats : 4;
  const std::size_t groups = divide_up(count / lanes_per_item, rows_per_item_ * file_.group_size);
  launcher_
      .launch<u32, u32, In<float>, u32, u32, Out<i64>, Out<float>, Out<i64>>(
          file_, "speech_total", groups, count, narrow<u32>(shards), gradients, totals.is_first ? 1 : 0,
          totals.is_last ? 1 : 0, totals.sums, totals.floats, loss_sums)
      .counts_as({count * (shards * sizeof(float) + 2 * sizeof(i64))});
}

void NetworkKernels::to_spectra(Tiles tiles, In<float> rows, u32 pitch, float scale, Out<float> spectra) {
  const auto count = narrow<u32>(tiles.table.size());
  launcher_
      .launch<u32, In<Sources>, u32, In<float>, u32, float, Out<float>>(
          spectral_file_, "spectra_from_rows", groups_for_cells(count, pitch), count, tiles.table, tiles.step,
          rows, pitch, scale, spectra)
      .counts_as(transforms(count, pitch));
}

void NetworkKernels::from_spectra(Tiles tiles, In<float> spectra, u32 pitch, matrix::Activation activation,
                                  Out<float> rows) {
  const auto count = narrow<u32>(tiles.table.size());
  launcher_
      .launch<u32, In<Sources>, u32, In<float>, u32, u32, Out<float>>(
          spectral_file_, "spectra_to_rows", groups_for_cells(count, pitch), count, tiles.table, tiles.step,
          spectra, pitch, static_cast<u32>(activation), rows)
      .counts_as(transforms(count, pitch));
}

void NetworkKernels::mix(std::size_t tiles, In<float> frames, In<float> weights, u32 pitch, Out<float> out) {
  const std::size_t lines = TILE_POINTS / 2 * divide_up(tiles, TILES_PER_BLOCK);
  launcher_
      .launch<u32, In<float>, In<float>, u32, Out<float>>(spectral_file_, "spectra_mix",
                                                          groups_for_cells(lines, pitch / 4),
                                                          narrow<u32>(tiles), frames, weights, pitch, out)
      .counts_as(spectral_products(tiles, pitch));
}

void NetworkKernels::correlate(In<u32> cuts, std::size_t tiles, In<float> frames, In<float> deltas, u32 pitch,
                               Out<float> gradients) {
  const std::size_t shards = cuts.size() - 1;
  launcher_
      .launch<u32, In<u32>, u32, In<float>, In<float>, u32, Out<float>>(
          spectral_file_, "spectra_correlate", groups_for_cells(TILE_POINTS / 2 * shards, pitch / 4),
          narrow<u32>(shards), cuts, narrow<u32>(tiles), frames, deltas, pitch, gradients)
      .counts_as(spectral_products(tiles, pitch));
}

}  // namespace equirun::speech
