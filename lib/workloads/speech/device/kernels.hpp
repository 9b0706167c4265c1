// Launches kernels_cl/speech/network.cl and spectral.cl, whose comments say what each kernel does.
#pragma once

#include <equirun/matrix_product.hpp>

#include "lib/compute/primitives/launcher.hpp"
#include "lib/compute/primitives/matrix/layers.hpp"
#include "lib/compute/tuning.hpp"
#include "lib/workloads/speech/device/micro_batch.hpp"

namespace equirun::speech {

namespace tunable {
/// The memory of a micro-batch.
inline constexpr TuningParameter slice_mib_per_core{
    "speech.slice_mib_per_core", Shape::cpu, {2, 4, 8, 16, 32}, 8};
inline constexpr TuningParameter spectra_group_size{
    "speech.spectra_group_size", Shape::gpu, {32, 64, 128, 256}, 64};
inline constexpr TuningParameter tiles_ahead{"speech.tiles_ahead", Shape::gpu, {1, 2, 4}, 1, {.nvidia = 4}};
}  // namespace tunable

primitives::KernelFile network_file(const primitives::Tuning& tuning);
primitives::KernelFile spectral_file(const primitives::Tuning& tuning, const DeviceInfo& info,
                                     const TunedSettings& tuned = {});

class NetworkKernels {
 public:
  /// A vector of partial losses, and a count of overflows.
  static constexpr std::size_t loss_sums_size = vector_floats + 1;
  using i64 = std::int64_t;

  NetworkKernels(Device& on, Gemm gemm);

  void pad(const PaddedLayer& layer, Out<float> packed, Out<float> padded, bool is_back);
  void windows(const PaddedLayer& layer, In<host::Sources> sources, In<float> below, Out<float> out);
  void pool(const PaddedLayer& layer, In<host::Sources> sources, In<float> below, Out<float> out);
  void loss(const PaddedLayer& output, In<u32> words, Out<float> logits, Out<i64> loss_sums);

  /// A layer's rows, and their derivatives.
  struct Rows {
    u32 norm = 0;
    matrix::Activation activation = matrix::Activation::none;
    In<float> values;
    Out<float> deltas;
  };
  void gather(const DeviceMicroBatch::Tables& tables, const Rows& above, const Rows& below, u32 pitch);

  struct Totals {
    Out<i64> sums;
    Out<float> floats;
    bool is_first = false;
    bool is_last = false;
  };
  void total(std::size_t shards, In<float> gradients, const Totals& totals, Out<i64> loss_sums);

  /// `step` is the distance in rows between the points of a tile.
  struct Tiles {
    In<host::Sources> table;
    u32 step = 1;
  };
  void to_spectra(Tiles tiles, In<float> rows, u32 pitch, float scale, Out<float> spectra);
  void from_spectra(Tiles tiles, In<float> spectra, u32 pitch, matrix::Activation activation,
                    Out<float> rows);
  void mix(std::size_t tiles, In<float> frames, In<float> weights, u32 pitch, Out<float> out);
  void correlate(In<u32> cuts, std::size_t tiles, In<float> frames, In<float> deltas, u32 pitch,
                 Out<float> gradients);

  Device& device;
  MatrixProduct product;

 private:
  [[nodiscard]] std::size_t groups_for_rows(std::size_t rows, std::size_t per_item) const;
  [[nodiscard]] std::size_t groups_for_cells(std::size_t lines, std::size_t cells_in_each) const;

  primitives::Launcher launcher_;
  primitives::KernelFile file_;
  primitives::KernelFile spectral_file_;
  std::size_t items_per_row_;
  std::size_t rows_per_item_;
};

}  // namespace equirun::speech
