#include "lib/workloads/artmap/trials.hpp"

#include "lib/workloads/artmap/cohort.hpp"

namespace equirun::artmap {

namespace {

/// If every row made a category, with room to grow and a copy.
std::uint64_t worst_bytes(const Trial& trial, std::size_t features) {
  const std::uint64_t learners = trial.options.ensemble_by == EnsembleBy::orders ? trial.options.members : 1;
  return learners * trial.split->training.size() * 3 * (16 * features + 400);
}

}  // namespace

void check_for_trials(const Examples& examples, const ArtmapOptions& options) {
  const ArtmapModel blank = ArtmapModel::blank(examples, options);
  blank.validate();
  check_examples(blank, examples);
}

void train_all(ArtmapEngine& engine, const Examples& examples, const std::vector<Trial>& trials,
               const std::function<void(std::size_t, ArtmapModel)>& use, double begun, double ended) {
  constexpr std::size_t most_members = 1024;
  for (std::size_t first = 0; first < trials.size();) {
    std::vector<ArtmapModel> models;
    std::vector<Rows> rows;
    std::uint64_t bytes = 0;
    std::size_t members = 0;
    for (const Trial& trial : std::span(trials).subspan(first)) {
      bytes += worst_bytes(trial, examples.features.columns());
      members += trial.options.members;
      if (!models.empty() && (bytes > engine.internals().memory_bytes() || members > most_members)) break;
      models.push_back(ArtmapModel::blank(examples, trial.options));
      rows.push_back(trial.split->training);
    }
    {
      Cohort cohort(engine.internals(), std::move(models));
      cohort.learn(examples, rows, nullptr, [&](double share) {
        const double done = static_cast<double>(first) + share * static_cast<double>(rows.size());
        if (engine.progress)
          engine.progress(begun + (ended - begun) * done / static_cast<double>(trials.size()));
      });
      models = cohort.models();
    }
    for (ArtmapModel& model : models) use(first++, std::move(model));
  }
}

}  // namespace equirun::artmap
