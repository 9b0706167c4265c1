#include <numeric>

#include "lib/workloads/artmap/orders.hpp"
#include "lib/workloads/artmap/split/split_engine.hpp"

namespace equirun::artmap {

namespace {

class SplitForecaster : public Forecaster {
 public:
  SplitForecaster(SplitEngine& engine, ArtmapModel model, Matrix costs)
      : engine_(engine),
        model_(std::move(model)),
        costs_(std::move(costs)),
        forecasters_(engine.engines.size()) {}

  ArtmapPredictions predict(const Examples& examples, bool with_probabilities) override {
    require_finite(examples.features, "feature",
                   engine_.threads());  // While the rows have their own numbers.
    engine_.require_same_rows(examples.features);
    ArtmapPredictions all =
        blank_predictions(examples.size(), model_.classes, model_.targets, with_probabilities);
    if (examples.size() == 0) return all;

    const team::Crew crew = choose_crew(examples, all);
    crew.each([&](std::size_t seat) {
      const Rows rows = rows_of(examples, crew.share(seat));
      place_predictions(forecaster(seat).predict(select_rows(examples, rows), with_probabilities), rows, all);
    });
    for (const std::span<std::byte> part : parts_of(all)) engine_.roster.world().merge(part);
    return all;
  }

 private:
  static Rows rows_of(const Examples& examples, team::Share windows) {
    Rows rows(std::min(windows.end * WINDOW, examples.size()) - windows.first * WINDOW);
    std::iota(rows.begin(), rows.end(), narrow<u32>(windows.first * WINDOW));
    return rows;
  }

  static std::vector<std::span<std::byte>> parts_of(ArtmapPredictions& all) {
    const auto bytes = [](auto&& values) { return std::as_writable_bytes(std::span(values)); };
    return {bytes(all.classes),
            bytes(all.confidences),
            bytes(all.truth_probabilities),
            bytes(all.probabilities.values()),
            bytes(all.means.values()),
            bytes(all.spreads.values())};
  }

  /// The model goes only to the devices that need it.
  Forecaster& forecaster(std::size_t seat) {
    if (!forecasters_[seat]) forecasters_[seat] = engine_.engines[seat]->forecaster(model_, costs_);
    return *forecasters_[seat];
  }

  team::Crew choose_crew(const Examples& examples, ArtmapPredictions& all) {
    const std::size_t windows = divide_up(examples.size(), WINDOW);
    const auto size = static_cast<double>(model_.categories() * model_.features);
    const auto trial = [&](std::size_t seat) {
      if (seat == 0) engine_.predicting_size = size;
      const auto sample = [&](std::size_t parts) {
        return [&, some = select_rows(examples, rows_of(examples, {0, parts}))] {
          forecaster(seat).predict(some, false);
        };
      };
      return team::pace_of(sample, windows);
    };
    const std::vector<team::Pace>& paces = engine_.predicting.paces(windows, trial);
    team::Job job{{windows}, 0, size / engine_.predicting_size};
    for (const std::span<std::byte> part : parts_of(all)) job.bytes += part.size();
    return {engine_.roster, paces, job};
  }

  SplitEngine& engine_;
  ArtmapModel model_;
  Matrix costs_;
  std::vector<std::unique_ptr<Forecaster>> forecasters_;  // For each seat.
};

}  // namespace

std::unique_ptr<Forecaster> SplitEngine::forecaster(const ArtmapModel& model, const Matrix& costs) {
  return std::make_unique<SplitForecaster>(*this, model, costs);
}

}  // namespace equirun::artmap
