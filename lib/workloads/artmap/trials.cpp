#include "lib/workloads/artmap/trials.hpp"

#include <algorithm>

#include "lib/base/require.hpp"
#include "lib/base/stop.hpp"
#include "lib/workloads/artmap/cohort.hpp"

namespace equirun::artmap {

namespace {

/// The memory that a trial needs if every row makes a category, with room to grow and for a copy.
std::uint64_t worst_bytes(const Trial& trial, std::size_t features) {
  const std::uint64_t learners = trial.options.ensemble_by == EnsembleBy::orders ? trial.options.members : 1;
  return learners * trial.split->training.size() * 3 * (16 * features + 400);
}

}  // namespace

std::function<void(double)> progress_in(const HostContext& context, std::string_view unit, u64 total) {
  return [&context, unit, total](double share) {
    const StopScope stoppable(context);
    report_progress(context, {unit, static_cast<u64>(share * static_cast<double>(total)), total});
  };
}

void check_for_trials(const Examples& examples, const ArtmapOptions& options) {
  const ArtmapModel blank = ArtmapModel::blank(examples, options);
  blank.validate();
  check_examples(blank, examples);
}

void train_all(ArtmapEngine& engine, const Examples& examples, const std::vector<Trial>& trials,
               const std::function<void(std::size_t, ArtmapModel)>& use,
               const std::function<void(double)>& progress) {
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
        progress(done / static_cast<double>(trials.size()));
      });
      models = cohort.models();
    }
    for (ArtmapModel& model : models) use(first++, std::move(model));
  }
}

}  // namespace equirun::artmap

namespace equirun {

ArtmapPredictions cross_validate_artmap(ArtmapEngine& engine, const Examples& examples,
                                        const ArtmapOptions& options, const ArtmapFolds& folds) {
  using artmap::Rows, artmap::Split;
  const StopScope stoppable(engine.context());
  artmap::check_for_trials(examples, options);
  require(folds.folds >= 2 && folds.folds <= std::min<std::size_t>(examples.size(), ArtmapFolds::limit),
          OPTION("folds") " must be from 2 to {}, and no more than the {} rows; not {}", ArtmapFolds::limit,
          examples.size(), folds.folds);
  const std::vector<Split> splits =
      artmap::stratified_folds(examples, artmap::first_rows(examples.size()), folds.folds, options.seed);
  std::vector<ArtmapOptions> chosen(splits.size(), options);
  if (folds.search) {
    std::vector<Rows> sets;
    sets.reserve(splits.size());
    for (const Split& split : splits) sets.push_back(split.training);
    chosen = artmap::search_each(engine, examples, sets, options, *folds.search);
  }
  std::vector<artmap::Trial> trials;
  trials.reserve(splits.size());
  for (std::size_t fold = 0; fold < splits.size(); ++fold) trials.push_back({chosen[fold], &splits[fold]});

  const std::size_t classes = examples.classes.empty() ? 0 : std::ranges::max(examples.classes) + 1;
  ArtmapPredictions all = artmap::blank_predictions(examples.size(), classes, examples.targets.columns(),
                                                    folds.with_probabilities);
  const auto predict_fold = [&](std::size_t fold, ArtmapModel model) {
    model.classes = classes;  // A fold may have held out all of a class.
    const Rows& rows = splits[fold].held_out;
    const ArtmapPredictions part =
        ArtmapPredictor(engine, model, folds.costs)
            .predict(artmap::select_rows(examples, rows), folds.with_probabilities);
    artmap::place_predictions(part, rows, all);
  };
  artmap::train_all(engine, examples, trials, predict_fold,
                    artmap::progress_in(engine.context(), "folds %", 100));
  return all;
}

}  // namespace equirun
