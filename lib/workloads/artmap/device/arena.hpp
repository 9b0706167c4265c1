#pragma once

#include "lib/workloads/artmap/device/device_engine.hpp"

namespace equirun::artmap {

/// Modules in device memory, as kernels_cl/artmap/layout.cl lays them out.
class Arena {
 public:
  Arena(DeviceEngine& engine, std::size_t feature_count, const std::vector<Module>& stored);

  /// Makes sure that module i can take at least some of its next steps[i], whatever they bring.
  void make_room(std::span<const std::size_t> steps);
  /// How many steps the module can take.
  [[nodiscard]] std::size_t room(std::size_t module) const;
  /// Without its rule.
  [[nodiscard]] Module download(std::size_t module);

  const u32 features;
  std::vector<host::Module> modules;
  Buffer<host::Module> device_modules;
  Buffer<float> words;

 private:
  /// Gives each module its base, and returns the bytes that they take.
  u64 place_modules();
  /// Raises the capacities by an ample amount divided by `share`. Returns false if they then exceed `most_bytes`,
  /// and a larger `share` might fit.
  bool grow(std::span<const std::size_t> steps, std::size_t round, std::size_t share, u64 most_bytes);
  /// A new buffer of zeros for the modules. Throws, naming the need, if the device cannot hold it.
  Buffer<float> lay_out();
  void upload(const Module& stored, const host::Module& module, std::span<const std::int32_t> labels,
              std::span<const host::Link> links);
  template <class T>
  [[nodiscard]] View<T> section(u64 first_word, std::size_t count);

  DeviceEngine& engine_;
};

}  // namespace equirun::artmap
