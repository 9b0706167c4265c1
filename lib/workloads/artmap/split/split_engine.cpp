#include "lib/workloads/artmap/split/split_engine.hpp"

#include <fmt/core.h>

#include "lib/base/digest.hpp"

namespace equirun {

void pack(team::Parcel& parcel, ArtmapPredictions& predictions) {
  parcel.carry(predictions.classes, predictions.confidences, predictions.truth_probabilities,
               predictions.probabilities, predictions.means, predictions.spreads);
}

namespace artmap {

SplitEngine::SplitEngine(team::Roster& of, ArtmapKernel kernel)
    : roster(of), engines(of.devices.size()), learning(of), predicting(of) {
  team::Roster::each(roster.all_seats(), [&](std::size_t seat) {
    Device& device = roster.devices[seat];
    engines[seat] = std::make_unique<DeviceEngine>(device, choose_tuning(device, kernel));
  });
  // Any one device may get a whole bank.
  for (const auto& engine : engines) memory_bytes_ = std::min(memory_bytes_, engine->memory_bytes());
  memory_bytes_ = std::ranges::min(roster.world().gather(memory_bytes_));
}

void SplitEngine::require_same_rows(const Matrix& rows) const {
  if (roster.ranks.count() == 1) return;
  roster.ranks.require_same(
      {{"the table", fmt::format("{} rows, digest {:.16}", rows.rows(), digest_of(rows.values()))}});
}

std::unique_ptr<Engine> split_engine(team::Roster& roster, ArtmapKernel kernel) {
  return std::make_unique<SplitEngine>(roster, kernel);
}

}  // namespace artmap

}  // namespace equirun
