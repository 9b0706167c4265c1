#pragma once

#include "lib/compute/primitives/launcher.hpp"
#include "lib/workloads/speech/features/augmentation.hpp"

namespace equirun::speech {

class DeviceFeaturizer final : public Featurizer {
 public:
  explicit DeviceFeaturizer(Device& device);

  /// Fills some rows of `result`, which has one for each frame. No value depends on the range.
  void fill_cepstra(const FeatureInput& input, Range some, Matrix& result);

 private:
  Matrix cepstra(const FeatureInput& input) override;
  void try_cepstra(const FeatureInput& input, Range some, Matrix& result);
  [[nodiscard]] u32 piece_frames() const;
  [[nodiscard]] std::size_t groups_for(u32 frames) const;

  Device& device_;
  primitives::Launcher launcher_;
  primitives::KernelFile file_;
};

primitives::KernelFile features_file(const primitives::Tuning& tuning);

}  // namespace equirun::speech
