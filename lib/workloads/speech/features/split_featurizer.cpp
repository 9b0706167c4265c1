#include "lib/workloads/speech/features/split_featurizer.hpp"

#include <deque>

#include "lib/compute/distributed/crew.hpp"
#include "lib/workloads/speech/features/device_featurizer.hpp"

namespace equirun::speech {

namespace {

class SplitFeaturizer final : public PiecewiseFeaturizer {
 public:
  explicit SplitFeaturizer(team::Roster& roster) : roster_(roster), gauge_(roster) {
    for (Device& device : roster.devices) featurizers_.emplace_back(device);
  }

 private:
  static constexpr u32 part_frames = 1024;

  Matrix all_cepstra(const Energies& sound) override {
    const auto blank = [&] { return Matrix(sound.frames(), FeatureSettings::coefficients); };
    const auto frames_of = [&](team::Share parts) {
      return Range{narrow<u32>(parts.first * part_frames),
                   std::min(narrow<u32>(parts.end * part_frames), sound.frames())};
    };
    Matrix result = blank();
    const std::size_t parts = divide_up(sound.frames(), part_frames);
    if (parts == 0) return result;

    const auto trial = [&](std::size_t seat) {
      Matrix unused = blank();
      return team::pace_of(
          [&](std::size_t some) {
            return [&, some] { featurizers_[seat].fill_cepstra(sound, frames_of({0, some}), unused); };
          },
          parts);
    };
    const team::Crew crew(roster_, gauge_.paces(parts, trial), {{parts}, result.values().size_bytes()});
    crew.each([&](std::size_t seat) {
      featurizers_[seat].fill_cepstra(sound, frames_of(crew.share(seat)), result);
    });
    roster_.world().merge(std::as_writable_bytes(result.values()));
    return result;
  }

  team::Roster& roster_;
  team::Gauge gauge_;
  std::deque<DeviceFeaturizer> featurizers_;  // For each seat.
};

}  // namespace

std::unique_ptr<Featurizer> split_featurizer(team::Roster& roster) {
  return std::make_unique<SplitFeaturizer>(roster);
}

}  // namespace equirun::speech
