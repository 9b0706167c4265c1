// Launches kernels_cl/speech/network.cl, whose comments say what each kernel does.
#pragma once

#include <equirun/matrix_product.hpp>

#include "lib/matrix/layers.hpp"
#include "lib/primitives/launcher.hpp"
#include "lib/speech/device/slice.hpp"
#include "lib/speech/network.hpp"

namespace equirun::speech {

primitives::KernelFile network_file(const primitives::Tuning& tuning);

class NetworkKernels {
 public:
  static constexpr std::size_t tally_size = vector_floats + 1;
  using i64 = std::int64_t;

  NetworkKernels(Device& on, Gemm gemm);

  void windows(const PaddedLayer& layer, In<host::Sources> sources, In<float> below, Out<float> out);
  void pool(const PaddedLayer& layer, In<host::Sources> sources, In<float> below, Out<float> out);
  void loss(const PaddedLayer& output, In<u32> words, Out<float> logits, Out<i64> tally);

  /// A layer's rows, and their derivatives.
  struct Rows {
    In<float> values;
    Out<float> deltas;
  };
  void gather(const PaddedLayer& layer, const DeviceSlice::Tables& tables, Rows above,
              matrix::Squash squash_below, Rows below);

  struct Totals {
    Out<i64> sums;
    Out<float> floats;
    bool is_first = false;
    bool is_last = false;
  };
  void total(std::size_t units, In<float> gradients, const Totals& totals, Out<i64> tally);

  /// `first_frame` and `frames`, the end of the recording, count from that of the first row of `votes`.
  void scan(const Topology& topology, u32 first_frame, u32 frames, In<u32> lengths, In<float> votes,
            In<float> biases, Out<host::Peak> found);

  Device& device;
  MatrixProduct product;

 private:
  [[nodiscard]] std::size_t groups_for_rows(std::size_t rows, std::size_t per_team) const;
  [[nodiscard]] std::size_t groups_for_items(std::size_t items) const;

  primitives::Launcher launcher_;
  primitives::KernelFile file_;
  std::size_t team_size_;
  std::size_t rows_per_team_;
};

}  // namespace equirun::speech
