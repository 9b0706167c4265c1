// A module learns its rows in order, so devices share out the modules: an ensemble's members, the folds and the
// candidates of a search. When predicting they share out the rows.
#pragma once

#include "lib/compute/distributed/crew.hpp"
#include "lib/workloads/artmap/device/device_engine.hpp"

namespace equirun {

void pack(team::Parcel& parcel, ArtmapPredictions& predictions);

namespace artmap {

class SplitEngine : public Engine {
 public:
  SplitEngine(team::Roster& of, ArtmapKernel kernel);

  [[nodiscard]] std::optional<Shape> shape() const override { return engines.front()->shape(); }
  [[nodiscard]] unsigned threads() const override { return engines.front()->threads(); }
  [[nodiscard]] u64 memory_bytes() const override { return memory_bytes_; }
  std::unique_ptr<Bank> bank(std::size_t features, std::vector<Module> modules) override;
  std::unique_ptr<Forecaster> forecaster(const ArtmapModel& model, const Matrix& costs) override;

  /// Throws InputError unless every rank has these.
  void require_same_rows(const Matrix& rows) const;

  team::Roster& roster;
  std::vector<std::unique_ptr<DeviceEngine>> engines;  ///< For each seat.
  team::Gauge learning;
  team::Gauge predicting;
  /// Categories times features of the model that `predicting` was measured with.
  double predicting_size = 1;

 private:
  u64 memory_bytes_ = UINT64_MAX;
};

std::unique_ptr<Engine> split_engine(team::Roster& roster, ArtmapKernel kernel);

}  // namespace artmap

}  // namespace equirun
