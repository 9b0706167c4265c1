// Folds and the search for settings: many short-lived models, trained at once and tried on rows held out.
#include <algorithm>

#include "lib/artmap/cohort.hpp"
#include "lib/artmap/orders.hpp"
#include "lib/support/require.hpp"

namespace equirun {

namespace {

using artmap::Rows;
using artmap::Split;

struct Trial {
  ArtmapOptions options;
  const Split* split;
};

/// If every row made a category, with room to grow and a copy.
std::uint64_t worst_bytes(const Trial& trial, std::size_t features) {
  const std::uint64_t learners = trial.options.ensemble_by == EnsembleBy::orders ? trial.options.members : 1;
  return learners * trial.split->training.size() * 3 * (16 * features + 400);
}

/// Trains as many at a time as fit, and hands each model to `use`, in order.
void train_all(ArtmapEngine& engine, const Examples& examples, const std::vector<Trial>& trials,
               const std::function<void(std::size_t, const ArtmapModel&)>& use) {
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
      artmap::Cohort cohort(engine.internals(), std::move(models));
      cohort.learn(examples, rows, nullptr, [&](double share) {
        const double done = static_cast<double>(first) + share * static_cast<double>(rows.size());
        if (engine.progress) engine.progress(done / static_cast<double>(trials.size()));
      });
      models = cohort.models();
    }
    for (const ArtmapModel& model : models) use(first++, model);
  }
}

std::vector<ArtmapOptions> candidates_of(ArtmapOptions options, ArtmapSearch search, Task task) {
  if (search.widths.empty()) search.widths = {0.25, 0.35, 0.5, 0.7, 1, 1.4};
  if (search.lambdas.empty()) search.lambdas = {0.1, 0.25, 0.5, 0.8};
  // Match tracking keeps a category to one outcome, so all values above 0 act alike.
  if (search.min_probabilities.empty()) search.min_probabilities = {0.9, 0};
  (void)task;
  std::vector<ArtmapOptions> candidates;
  for (const double min_probability : search.min_probabilities) {
    for (const double width : search.widths) {
      for (const double lambda : search.lambdas) {
        options.width = width;
        options.lambda = lambda;
        options.min_probability = min_probability;
        options.validate();
        candidates.push_back(options);
      }
    }
  }
  return candidates;
}

/// The squared error of the means, or for classes that of the probability given to the truth.
double loss_of(const ArtmapPredictions& predictions, const Examples& held_out) {
  ArtmapScore score;
  score.add(predictions, held_out);
  double loss = static_cast<double>(score.rows - score.correct);
  if (held_out.classes.empty()) loss = 0;
  for (const double error : score.squared_errors) loss += error;
  return loss;
}

/// The best options for each of the sets of rows, judged within it.
std::vector<ArtmapOptions> search_each(ArtmapEngine& engine, const Examples& examples,
                                       const std::vector<Rows>& sets, const ArtmapOptions& options,
                                       const ArtmapSearch& search) {
  const std::vector<ArtmapOptions> candidates =
      candidates_of(options, search, examples.classes.empty() ? Task::regress : Task::classify);
  constexpr std::size_t most_folds = 5;
  constexpr std::uint32_t most_orders = 4;
  constexpr std::size_t enough_held_out = 2000;
  std::vector<std::vector<Split>> splits;
  splits.reserve(sets.size());
  std::vector<Trial> trials;
  std::vector<std::size_t> loss_index;
  for (const Rows& rows : sets) {
    require(rows.size() >= 2, "a search needs at least 2 rows to learn from");
    const auto folds = static_cast<std::uint32_t>(std::min(most_folds, rows.size()));
    std::size_t held_out = 0;
    for (const Split& split :
         splits.emplace_back(artmap::stratified_folds(examples, rows, folds, options.seed))) {
      if (held_out >= enough_held_out) break;
      held_out += split.held_out.size();
      for (std::size_t index = 0; index < candidates.size(); ++index) {
        Trial& trial = trials.emplace_back(Trial{candidates[index], &split});
        if (options.ensemble_by == EnsembleBy::orders)
          trial.options.members = std::min(options.members, most_orders);
        loss_index.push_back((splits.size() - 1) * candidates.size() + index);
      }
    }
  }

  std::vector<double> losses(sets.size() * candidates.size());
  const Split* current = nullptr;
  Examples held_out;
  train_all(engine, examples, trials, [&](std::size_t index, const ArtmapModel& model) {
    if (current != trials[index].split) {
      current = trials[index].split;
      held_out = artmap::select_rows(examples, current->held_out);
    }
    losses[loss_index[index]] += loss_of(ArtmapPredictor(engine, model).predict(held_out), held_out);
  });
  std::vector<ArtmapOptions> best;
  for (std::size_t set = 0; set < sets.size(); ++set) {
    const auto own = std::span(losses).subspan(set * candidates.size(), candidates.size());
    best.push_back(candidates[std::ranges::min_element(own) - own.begin()]);
  }
  return best;
}

void copy_rows(const Matrix& from, const Rows& rows, Matrix& to) {
  for (std::size_t index = 0; index < from.rows(); ++index)
    std::ranges::copy(from.row(index), to.row(rows[index]).begin());
}

void check_for_trials(const Examples& examples, const ArtmapOptions& options) {
  const ArtmapModel blank = ArtmapModel::blank(examples, options);
  blank.validate();
  artmap::check_examples(blank, examples);
}

}  // namespace

ArtmapOptions search_artmap(ArtmapEngine& engine, const Examples& examples, const ArtmapOptions& options,
                            const ArtmapSearch& search) {
  check_for_trials(examples, options);
  return search_each(engine, examples, {artmap::first_rows(examples.size())}, options, search).front();
}

ArtmapPredictions cross_validate_artmap(ArtmapEngine& engine, const Examples& examples,
                                        const ArtmapOptions& options, const ArtmapFolds& folds) {
  check_for_trials(examples, options);
  constexpr std::size_t fold_limit = 1000;
  require(folds.folds >= 2 && folds.folds <= std::min(examples.size(), fold_limit),
          "the number of folds must be from 2 to {}, and no more than the {} rows; not {}", fold_limit,
          examples.size(), folds.folds);
  const std::vector<Split> splits =
      artmap::stratified_folds(examples, artmap::first_rows(examples.size()), folds.folds, options.seed);
  std::vector<ArtmapOptions> chosen(splits.size(), options);
  if (folds.search) {
    std::vector<Rows> sets;
    for (const Split& split : splits) sets.push_back(split.training);
    chosen = search_each(engine, examples, sets, options, *folds.search);
  }
  std::vector<Trial> trials;
  for (std::size_t fold = 0; fold < splits.size(); ++fold) trials.push_back({chosen[fold], &splits[fold]});

  const std::size_t classes = examples.classes.empty() ? 0 : std::ranges::max(examples.classes) + 1;
  ArtmapPredictions all = artmap::blank_predictions(examples.size(), classes, examples.targets.columns(),
                                                    folds.with_probabilities);
  train_all(engine, examples, trials, [&](std::size_t fold, ArtmapModel model) {
    model.classes = classes;  // A fold may have held out all of a class.
    const Rows& rows = splits[fold].held_out;
    const ArtmapPredictions part =
        ArtmapPredictor(engine, model, folds.costs)
            .predict(artmap::select_rows(examples, rows), folds.with_probabilities);
    for (std::size_t index = 0; index < part.classes.size(); ++index) {
      all.classes[rows[index]] = part.classes[index];
      all.confidences[rows[index]] = part.confidences[index];
      all.truth_probabilities[rows[index]] = part.truth_probabilities[index];
    }
    copy_rows(part.probabilities, rows, all.probabilities);
    copy_rows(part.means, rows, all.means);
    copy_rows(part.spreads, rows, all.spreads);
  });
  return all;
}

}  // namespace equirun
