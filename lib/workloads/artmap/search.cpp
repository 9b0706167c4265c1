// Cross-validation, and the hyperparameter search. The search is a race: all candidates are scored on more and more
// folds, and those that are clearly worse are dropped early.
// Square roots are correctly rounded and sums have a fixed order, so every machine makes the same choice.
#include <algorithm>
#include <cmath>
#include <utility>

#include "lib/base/require.hpp"
#include "lib/base/stop.hpp"
#include "lib/workloads/artmap/training.hpp"

namespace equirun {

namespace artmap {

namespace {

/// One model to train on one fold.
struct Trial {
  ArtmapOptions options;
  const Split* split;
};

/// A trial's memory if every row makes a category, with room for growth and for a copy.
std::uint64_t worst_bytes(const Trial& trial, std::size_t features) {
  const std::uint64_t learners = trial.options.ensemble_by == EnsembleBy::orders ? trial.options.members : 1;
  return learners * trial.split->training.size() * 3 * (16 * features + 400);
}

/// Throws InputError unless a model with these options can learn the examples.
void check_for_trials(const Examples& examples, const ArtmapOptions& options) {
  const ArtmapModel blank = ArtmapModel::blank(examples, options);
  blank.validate();
  check_examples(blank, examples);
}

/// Trains as many trials at a time as fit in memory, and passes each model to `use`, in order.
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
      Trainer trainer(engine.internals(), std::move(models));
      trainer.learn(examples, rows, nullptr, [&](double share) {
        const double done = static_cast<double>(first) + share * static_cast<double>(rows.size());
        progress(done / static_cast<double>(trials.size()));
      });
      models = trainer.models();
    }
    for (ArtmapModel& model : models) use(first++, std::move(model));
  }
}

// Both count the rows held out.
constexpr std::size_t rows_per_iteration = 1000;
constexpr std::size_t rows_per_race = 8000;

/// A new category's deviation, width * sqrt(lambda), matters most, so every lambda is tried with the same deviations.
std::vector<double> widths_for(const ArtmapOptions& options, double least_deviation) {
  // The published rule forgets that deviation at a category's second row.
  const double share = options.variance == ArtmapVariance::floor ? std::sqrt(options.lambda) : 0.5;
  std::vector<double> widths;
  for (const double deviation : {0.1, 0.14, 0.2, 0.28, 0.4, 0.56, 0.8, 1.0}) {
    if (deviation >= least_deviation) widths.push_back(std::round(100 * deviation / share) / 100);
  }
  return widths;
}

/// In order of preference. A low lambda comes first: it makes few categories, and gains most from an ensemble.
std::vector<ArtmapOptions> candidates_of(ArtmapOptions options, const ArtmapSearch& search) {
  std::vector<ArtmapOptions> candidates;
  const auto add = [&](double min_probability, const std::vector<double>& lambdas, double least_deviation) {
    options.min_probability = min_probability;
    for (const double lambda : search.lambdas.empty() ? lambdas : search.lambdas) {
      options.lambda = lambda;
      options.validate();
      for (const double width :
           search.widths.empty() ? widths_for(options, least_deviation) : search.widths) {
        options.width = width;
        options.validate();
        candidates.push_back(options);
      }
    }
  };
  const std::vector<double> lambdas{0.04, 0.25, 0.5};
  for (const double min_probability : search.min_probabilities) add(min_probability, lambdas, 0);
  if (search.min_probabilities.empty()) {
    // Match tracking keeps a category to one outcome, so all values above 0 act alike.
    add(0.9, lambdas, 0);
    // Without match tracking, a low lambda lets a few categories take every row, and narrow widths change little.
    add(0, {lambdas.back()}, 0.28);
  }
  return candidates;
}

/// A regressor's squared error. For a classifier, the Brier score if there are probabilities, or else the 0-1 loss.
double loss_of(const ArtmapPredictions& predictions, const Examples& held_out, std::size_t row) {
  double loss = 0;
  if (held_out.classes.empty()) {
    for (std::size_t target = 0; target < held_out.targets.columns(); ++target) {
      const double error = double{predictions.means.row(row)[target]} - held_out.targets.row(row)[target];
      loss += error * error;
    }
    return loss;
  }
  if (predictions.probabilities.rows() == 0) return predictions.classes[row] == held_out.classes[row] ? 0 : 1;
  for (const double probability : predictions.probabilities.row(row)) loss += probability * probability;
  return std::max(loss + 1 - 2 * double{predictions.truth_probabilities[row]}, 0.0);
}

struct Candidate {
  ArtmapOptions options;
  double rows = 0;
  double loss = 0;
  double squares = 0;

  void add(const ArtmapPredictions& predictions, const Examples& held_out) {
    for (std::size_t row = 0; row < held_out.size(); ++row) {
      const double row_loss = loss_of(predictions, held_out, row);
      rows += 1;
      loss += row_loss;
      squares += row_loss * row_loss;
    }
  }

  [[nodiscard]] double loss_standard_error() const {
    return std::sqrt(std::max(squares - loss * loss / rows, 0.0));
  }
};

/// At most `most` of the rows, evenly spaced.
Rows thinned(const Rows& rows, std::size_t most) {
  Rows kept(std::min(rows.size(), most));
  for (std::size_t index = 0; index < kept.size(); ++index)
    kept[index] = rows[index * rows.size() / kept.size()];
  return kept;
}

/// The search within one set of rows.
class Race {
 public:
  Race(const Examples& examples, const Rows& rows, const std::vector<ArtmapOptions>& candidates) {
    require(rows.size() >= 2, "a search needs at least 2 rows to learn from");
    for (const ArtmapOptions& options : candidates) candidates_.push_back({options});
    // A small table suffers from holding out a fifth of its rows, and can afford more folds and members.
    const bool small = rows.size() <= rows_per_iteration;
    most_orders_ = small ? 8 : 4;
    const auto folds = static_cast<u32>(std::min<std::size_t>(small ? 10 : 5, rows.size()));
    splits_ = stratified_folds(examples, rows, folds, candidates.front().seed);
    for (Split& split : splits_) split.held_out = thinned(split.held_out, rows_per_race);
  }

  /// Appends the next iteration's trials, if any, and to `tried` the candidate of each.
  void add_trials(std::vector<Trial>& trials, std::vector<Candidate*>& tried) {
    if (candidates_.size() == 1) return;
    const std::size_t goal = std::min(held_out_ + rows_per_iteration, rows_per_race);
    for (; held_out_ < goal && next_split_ < splits_.size(); ++next_split_) {
      held_out_ += splits_[next_split_].held_out.size();
      for (Candidate& candidate : candidates_) {
        ArtmapOptions options = candidate.options;
        options.seed += next_split_;  // So that the folds do not all use the same orders.
        if (options.ensemble_by == EnsembleBy::orders)
          options.members = std::min(options.members, most_orders_);
        trials.push_back({options, &splits_[next_split_]});
        tried.push_back(&candidate);
      }
    }
  }

  /// Drops the candidates whose loss exceeds the best by more than this many standard errors.
  void keep_within(double standard_errors) {
    if (candidates_.size() == 1) return;
    const Candidate& best = *std::ranges::min_element(candidates_, {}, &Candidate::loss);
    const double limit = best.loss + standard_errors * best.loss_standard_error();
    std::erase_if(candidates_, [&](const Candidate& candidate) { return candidate.loss > limit; });
  }

  [[nodiscard]] const ArtmapOptions& preferred() const { return candidates_.front().options; }

 private:
  std::vector<Candidate> candidates_;
  std::vector<Split> splits_;
  std::size_t next_split_ = 0;
  std::size_t held_out_ = 0;
  u32 most_orders_ = 1;
};

/// Runs a separate search within each set of rows, and returns the best options of each.
std::vector<ArtmapOptions> search_each(ArtmapEngine& engine, const Examples& examples,
                                       const std::vector<Rows>& sets, const ArtmapOptions& options,
                                       const ArtmapSearch& search) {
  const bool classify = !examples.classes.empty();
  // An ensemble's probabilities say more than its error count. A single model is overconfident, so scoring its
  // probabilities would favour settings that are unsure over those that are right.
  const bool with_probabilities = classify && options.members >= 4;
  const std::vector<ArtmapOptions> candidates = candidates_of(options, search);
  std::vector<Race> races;
  races.reserve(sets.size());
  for (const Rows& rows : sets) races.emplace_back(examples, rows, candidates);

  const auto progress = progress_in(engine.context(), "search %", 100);
  for (double done = 0;;) {
    std::vector<Trial> trials;
    std::vector<Candidate*> tried;
    for (Race& race : races) race.add_trials(trials, tried);
    if (trials.empty()) break;
    const Split* current = nullptr;
    Examples held_out;
    const auto score = [&](std::size_t index, const ArtmapModel& model) {
      if (std::exchange(current, trials[index].split) != trials[index].split)
        held_out = select_rows(examples, current->held_out);
      tried[index]->add(ArtmapPredictor(engine, model).predict(held_out, with_probabilities), held_out);
    };
    // The number of iterations is unknown, but each has fewer candidates than the last.
    const double part = 0.7 * (1 - done);
    train_all(engine, examples, trials, score, [&](double share) { progress(done + share * part); });
    done += part;
    for (Race& race : races) race.keep_within(2);
  }
  progress(1);

  std::vector<ArtmapOptions> chosen;
  for (Race& race : races) {
    // Near ties among classifiers are mostly noise, so the order of preference decides them.
    race.keep_within(classify ? 1 : 0);
    chosen.push_back(race.preferred());
  }
  return chosen;
}

}  // namespace

}  // namespace artmap

ArtmapOptions search_artmap(ArtmapEngine& engine, const Examples& examples, const ArtmapOptions& options,
                            const ArtmapSearch& search) {
  const StopScope stoppable(engine.context());
  artmap::check_for_trials(examples, options);
  return artmap::search_each(engine, examples, {artmap::first_rows(examples.size())}, options, search)
      .front();
}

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
