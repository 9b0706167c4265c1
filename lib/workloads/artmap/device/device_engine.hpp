// The engine for one device.
#pragma once

#include "lib/base/host_math.hpp"
#include "lib/compute/limits.hpp"
#include "lib/compute/primitives/launcher.hpp"
#include "lib/compute/source.hpp"
#include "lib/compute/tuning.hpp"
#include "lib/workloads/artmap/engine.hpp"

// The kernels' structs and constants, compiled for the host.
namespace equirun::host {
#define INLINE inline
#include "artmap/layout.cl"
#undef INLINE
}  // namespace equirun::host

namespace equirun::artmap {

namespace tunable {
inline constexpr TuningParameter piece_mib_per_core{
    "artmap.piece_mib_per_core", Shape::cpu, {1, 2, 4, 8, 16}, 4};
inline constexpr TuningParameter group_size{"artmap.group_size", Shape::gpu, {32, 64, 128, 256}};
inline constexpr TuningParameter scan_depth{
    "artmap.scan_depth", Shape::gpu, {1, 2, 4, 8}, 1, {.nvidia = 8, .amd = 4}};
inline constexpr TuningParameter tile_buffers{"artmap.tile_buffers", Shape::gpu, {1, 2}, 1, {.nvidia = 2}};
}  // namespace tunable

/// None of it changes a result.
struct Tuning {
  KernelTarget target;
  ArtmapKernel kernel = ArtmapKernel::automatic;
  std::size_t group_size = 1;  ///< 1 in the cpu shape, and otherwise a power of two from 32.
  std::size_t scan_depth = 1;  ///< The categories that an item loads at a time, to hide memory's latency.
  std::size_t tile_buffers =
      1;  ///< With two, one tile is filled while the other is read, which saves a barrier.
  /// The grid kernel is worth its launches from this many categories times features.
  std::size_t grid_from = 0;
  std::size_t piece_bytes = 0;  ///< Limits the rows predicted at a time, and a round's votes.

  [[nodiscard]] bool cpu_shape() const { return target.shape == Shape::cpu; }
  /// The group size of artmap_score_rows. It needs so many registers that a compute unit would hold only one larger
  /// group, and would idle at its barriers.
  [[nodiscard]] std::size_t tile_group() const { return std::min<std::size_t>(group_size, 128); }
  [[nodiscard]] std::size_t tile_rows() const { return group_size >= 64 ? 64 : WINDOW; }
  [[nodiscard]] std::size_t tile_categories() const {
    return cpu_shape() ? 64 : tile_group() * 32 / tile_rows();
  }
};

/// Falls back on the cpu shape if the device's groups are too small for the gpu shape.
Tuning choose_tuning(const KernelTarget& target, const DeviceInfo& info, ArtmapKernel kernel,
                     const TunedSettings& tuned = {});
Tuning choose_tuning(const Device& device, ArtmapKernel kernel);
Source artmap_source(const Tuning& tuning);

/// Holds the kernels, and the scratch buffers that module sets and predictors share.
class DeviceEngine : public Engine {
 public:
  DeviceEngine(Device& on, const Tuning& settings);

  [[nodiscard]] std::optional<Shape> shape() const override { return tuning.target.shape; }
  [[nodiscard]] u64 memory_bytes() const override;
  std::unique_ptr<ModuleSet> module_set(std::size_t features, std::vector<Module> modules) override;
  std::unique_ptr<Predictor> predictor(const ArtmapModel& model, const Matrix& costs) override;

  [[nodiscard]] Grid grid(Extent groups) const { return {groups, {tuning.group_size}}; }
  /// A grid with a lane along axis 0 for each row.
  [[nodiscard]] Grid row_grid(std::size_t rows, std::size_t along_y = 1) const;
  [[nodiscard]] std::size_t units() const { return primitives::info_in_use(device).compute_units; }
  /// The most multiplications that one compute unit may do in one launch.
  [[nodiscard]] u64 unit_work() const { return equirun::unit_work(device.info(), tuning.target.shape); }
  /// Calls Device::within_free_memory. Before a retry it calls `save`, and then frees the scratch buffers.
  void within_free_memory(const std::function<void()>& work, const std::function<void()>& save = {});
  /// The bytes that scratch buffers may take now.
  [[nodiscard]] std::size_t piece_bytes() const;

  template <class T>
  View<T> fill(primitives::Scratch& memory, std::span<const T> values) {
    const View<T> view = memory.get<T>(device, values.size());
    device.write(view, values);
    return view;
  }

  /// Downloads predictions, checks that their classes are below `outcomes`, and stores them from index `first` on.
  void download_predictions(In<host::Prediction> predictions, std::size_t outcomes, std::size_t first,
                            ArtmapPredictions& into);
  /// Checks a kernel's result before the host uses it as an index. Throws DeviceError unless it `holds`.
  void require_sane(bool holds, std::string_view what) const;

  Device& device;
  const Tuning tuning;

  Kernel<In<host::Move>, In<float>, Out<float>> move;
  Kernel<Out<float>, In<host::Module>, u32> derive;
  Kernel<Out<float>, In<host::Module>, u32, u32> score_window;
  Kernel<Out<float>, Out<host::Module>, u32, In<float>, In<u32>, In<u32>, Out<u32>, Out<std::int64_t>, u32,
         u32, u32, u32, u32, u32>
      learn;
  Kernel<In<std::int64_t>, u32, In<u32>, u32, Out<host::Prediction>> tally;
  Kernel<Out<float>, host::Module, u32, In<float>, u32, Out<float>, Out<u32>> transpose;
  Kernel<Out<float>, host::Module, u32, In<float>, Out<float>> score_rows;
  Kernel<In<float>, host::Module, u32, In<u32>, Out<float>, Out<float>> softmax;
  Kernel<In<float>, u64, In<float>, u32, u32, In<u32>, In<host::FieldEntry>, u32, u32, u32, u32, Out<float>>
      posterior;
  Kernel<In<float>, u32, u32, In<float>, u32, u32, u32, u64, In<u32>, Out<host::Prediction>> classify;
  Kernel<In<float>, u32, u32, In<float>, Out<float>> regress;

  /// Their contents do not last from one call of learn() or predict() to the next.
  struct {
    primitives::Scratch rows, outcomes, predictions;                             // Both
    primitives::Scratch order, chosen, votes, moves;                             // Learning
    primitives::Scratch columns, distances, totals, probabilities, means, flag;  // Prediction
  } scratch;

 private:
  /// Launches each kernel on empty input, since some drivers compile a kernel only at its first launch.
  void warm_up();
};

/// One device buffer that holds the arrays of several modules, in the layout of kernels_cl/artmap/layout.cl.
class Arena {
 public:
  Arena(DeviceEngine& engine, std::size_t feature_count, const std::vector<Module>& stored);

  /// Grows the buffer so that module i can take some of its next steps[i], even if each makes a category.
  void make_room(std::span<const std::size_t> steps);
  /// How many steps the module can take.
  [[nodiscard]] std::size_t room(std::size_t module) const;
  /// The module's options are left out.
  [[nodiscard]] Module download(std::size_t module);

  const u32 features;
  std::vector<host::Module> modules;
  Buffer<host::Module> device_modules;
  Buffer<float> words;

 private:
  /// Sets each module's offset in the buffer, and returns the buffer's size in bytes.
  u64 place_modules();
  /// Adds spare capacity: the preferred amount divided by `share`. Returns false if the result exceeds `most_bytes`
  /// and a larger `share` might fit.
  bool grow(std::span<const std::size_t> steps, std::size_t round, std::size_t share, u64 most_bytes);
  /// Allocates a zeroed buffer for the modules. Throws, with the size needed, if the device cannot hold it.
  Buffer<float> lay_out();
  void upload(const Module& stored, const host::Module& module, std::span<const std::int32_t> labels,
              std::span<const host::Link> links);
  template <class T>
  [[nodiscard]] View<T> section(u64 first_word, std::size_t count) {
    return View<T>(words.view().slice(first_word, count * sizeof(T) / sizeof(float)).region());
  }

  DeviceEngine& engine_;
};

}  // namespace equirun::artmap
