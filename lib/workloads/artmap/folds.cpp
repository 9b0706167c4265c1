// Cross-validation.
#include <algorithm>

#include "lib/base/require.hpp"
#include "lib/workloads/artmap/search.hpp"
#include "lib/workloads/artmap/trials.hpp"

namespace equirun {

namespace {

using artmap::Rows;
using artmap::Split;
using artmap::Trial;

}  // namespace

ArtmapPredictions cross_validate_artmap(ArtmapEngine& engine, const Examples& examples,
                                        const ArtmapOptions& options, const ArtmapFolds& folds) {
  artmap::check_for_trials(examples, options);
  require(folds.folds >= 2 && folds.folds <= std::min<std::size_t>(examples.size(), ArtmapFolds::limit),
          "the number of folds must be from 2 to {}, and no more than the {} rows; not {}",
          ArtmapFolds::limit, examples.size(), folds.folds);
  const std::vector<Split> splits =
      artmap::stratified_folds(examples, artmap::first_rows(examples.size()), folds.folds, options.seed);
  std::vector<ArtmapOptions> chosen(splits.size(), options);
  if (folds.search) {
    std::vector<Rows> sets;
    sets.reserve(splits.size());
    for (const Split& split : splits) sets.push_back(split.training);
    chosen = artmap::search_each(engine, examples, sets, options, *folds.search);
  }
  std::vector<Trial> trials;
  trials.reserve(splits.size());
  for (std::size_t fold = 0; fold < splits.size(); ++fold) trials.push_back({chosen[fold], &splits[fold]});

  const std::size_t classes = examples.classes.empty() ? 0 : std::ranges::max(examples.classes) + 1;
  ArtmapPredictions all = artmap::blank_predictions(examples.size(), classes, examples.targets.columns(),
                                                    folds.with_probabilities);
  artmap::train_all(engine, examples, trials, [&](std::size_t fold, ArtmapModel model) {
    model.classes = classes;  // A fold may have held out all of a class.
    const Rows& rows = splits[fold].held_out;
    const ArtmapPredictions part =
        ArtmapPredictor(engine, model, folds.costs)
            .predict(artmap::select_rows(examples, rows), folds.with_probabilities);
    artmap::place_predictions(part, rows, all);
  });
  return all;
}

}  // namespace equirun
