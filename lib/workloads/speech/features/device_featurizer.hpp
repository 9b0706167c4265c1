#pragma once

#include "lib/compute/primitives/launcher.hpp"
#include "lib/workloads/speech/features/script.hpp"
#include "lib/workloads/speech/topology.hpp"

namespace equirun::speech {

/// Band energies, as they are or as a script stages them.
struct Energies {
  const Batch& bands;
  const Script* script = nullptr;

  [[nodiscard]] u32 frames() const { return (script != nullptr ? script->staged : bands).starts.back(); }
};

/// A featurizer that works on ranges of frames. No result depends on where the ranges are cut.
class PiecewiseFeaturizer : public Featurizer {
 public:
  Batch plain(Batch bands, const FeatureSettings& settings) final;
  Batch staged(const Batch& bands, const FeatureSettings& settings, const Staging& staging) final;

 private:
  virtual Matrix all_cepstra(const Energies& sound) = 0;
};

class DeviceFeaturizer final : public PiecewiseFeaturizer {
 public:
  explicit DeviceFeaturizer(Device& device);

  /// `result` has a row for each of the sound's frames.
  void fill_cepstra(const Energies& sound, Range some, Matrix& result);

 private:
  /// Puts the energies of some frames on the device.
  using Fill = std::function<void(u32 first, u32 count, Out<float>)>;

  Matrix all_cepstra(const Energies& sound) override;
  void try_cepstra(const Energies& sound, Range some, Matrix& result);
  /// For the recordings of `layout`.
  void cepstra(const Batch& layout, Range some, Matrix& result, const Fill& fill);
  [[nodiscard]] u32 piece_frames() const;
  [[nodiscard]] std::size_t groups_for(u32 frames) const;

  Device& device_;
  primitives::Launcher launcher_;
  primitives::KernelFile file_;
};

/// How device_featurizer() builds its kernels.
primitives::KernelFile features_file(const primitives::Tuning& tuning);

}  // namespace equirun::speech
