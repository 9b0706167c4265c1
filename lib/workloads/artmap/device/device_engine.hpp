#pragma once

#include "lib/compute/limits.hpp"
#include "lib/compute/primitives/launcher.hpp"
#include "lib/compute/source.hpp"
#include "lib/workloads/artmap/engine.hpp"
#include "lib/workloads/artmap/layout.hpp"

namespace equirun::artmap {

/// None of it changes a result.
struct Tuning {
  KernelTarget target;
  ArtmapKernel kernel = ArtmapKernel::automatic;
  std::size_t group_size = 1;   ///< 1 in the cpu shape, and otherwise a power of two from 32.
  std::size_t grid_from = 0;    ///< Categories times features from which the grid repays its launches.
  std::size_t piece_bytes = 0;  ///< For the rows that are predicted at a time, or a round's votes.

  [[nodiscard]] bool cpu_shape() const { return target.shape == Shape::cpu; }
  /// The group that scores a tile of rows and categories when predicting. Its items take so many registers that a
  /// GPU's unit would hold just one larger group, and stand idle at its barriers.
  [[nodiscard]] std::size_t tile_group() const { return std::min<std::size_t>(group_size, 128); }
  [[nodiscard]] std::size_t tile_rows() const { return group_size >= 64 ? 64 : WINDOW; }
  [[nodiscard]] std::size_t tile_categories() const {
    return cpu_shape() ? 64 : tile_group() * 32 / tile_rows();
  }
};

/// Where the device's groups are too small for the gpu shape, the settings are for the cpu shape instead.
Tuning choose_tuning(const Device& device, ArtmapKernel kernel);
Source artmap_source(const Tuning& tuning);

/// The kernels, and the memory that their users share.
class DeviceEngine : public Engine {
 public:
  DeviceEngine(Device& on, const Tuning& settings);

  [[nodiscard]] std::optional<Shape> shape() const override { return tuning.target.shape; }
  [[nodiscard]] unsigned threads() const override { return device.options().threads; }
  [[nodiscard]] u64 memory_bytes() const override;
  std::unique_ptr<Bank> bank(std::size_t features, std::vector<Module> modules) override;
  std::unique_ptr<Forecaster> forecaster(const ArtmapModel& model, const Matrix& costs) override;

  [[nodiscard]] Grid grid(Extent groups) const { return {groups, {tuning.group_size}}; }
  /// With a lane along axis 0 for each row.
  [[nodiscard]] Grid row_grid(std::size_t rows, std::size_t along_y = 1) const;
  [[nodiscard]] std::size_t units() const {
    return std::max(primitives::info_in_use(device).compute_units, 1U);
  }
  /// The multiplications for one of them in a launch.
  [[nodiscard]] u64 unit_work() const { return equirun::unit_work(device.info(), tuning.target.shape); }
  /// As Device's does. It releases the scratch, once `save` has taken what is needed from there.
  void within_free_memory(const std::function<void()>& work, const std::function<void()>& save = {});
  /// What scratch may take now.
  [[nodiscard]] std::size_t piece_bytes() const;

  template <class T>
  View<T> fill(primitives::Scratch& memory, std::span<const T> values) {
    const View<T> view = memory.get<T>(device, values.size());
    device.write(view, values);
    return view;
  }

  /// Downloads guesses among so many outcomes, and stores them from prediction `first` on.
  void take_guesses(In<host::Guess> guesses, std::size_t outcomes, std::size_t first,
                    ArtmapPredictions& into);
  /// For what the host is about to use as an index. Throws DeviceError unless it `holds`.
  void require_sane(bool holds, std::string_view what) const;

  Device& device;
  const Tuning tuning;

  Kernel<In<host::Move>, In<float>, Out<float>> move;
  Kernel<Out<float>, In<host::Module>, u32> settle;
  Kernel<Out<float>, In<host::Module>, u32, u32> score_window;
  Kernel<Out<float>, Out<host::Module>, u32, In<float>, In<u32>, In<u32>, Out<u32>, Out<std::int64_t>, u32,
         u32, u32, u32, u32, u32>
      learn;
  Kernel<In<std::int64_t>, u32, In<u32>, u32, Out<host::Guess>> tally;
  Kernel<Out<float>, host::Module, u32, In<float>, u32, Out<float>, Out<u32>> stage;
  Kernel<Out<float>, host::Module, u32, In<float>, Out<float>> score_rows;
  Kernel<In<float>, host::Module, u32, In<u32>, Out<float>, Out<float>> weigh;
  Kernel<In<float>, u64, In<float>, u32, u32, In<u32>, In<host::Ballot>, u32, u32, u32, u32, Out<float>> poll;
  Kernel<In<float>, u32, u32, In<float>, u32, u32, u32, u64, In<u32>, Out<host::Guess>> classify;
  Kernel<In<float>, u32, u32, In<float>, Out<float>> regress;

  /// Nothing stays here from one call of a bank or a forecaster to the next.
  struct {
    primitives::Scratch rows, outcomes, guesses;                                 // Both
    primitives::Scratch order, chosen, votes, moves;                             // Learning
    primitives::Scratch columns, distances, totals, probabilities, means, flag;  // Prediction
  } scratch;

 private:
  void launch_idly();
};

}  // namespace equirun::artmap
