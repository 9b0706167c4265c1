#include <set>

#include "tests/lib/workloads/artmap/fixtures.hpp"

namespace equirun::test {

TEST_CASE("folds hold out each row once, and each class evenly") {
  const Examples examples = synthetic_examples(crowded);
  const artmap::Rows all = artmap::first_rows(examples.size());
  const std::vector<artmap::Split> splits = artmap::stratified_folds(examples, all, 4, 0);
  std::multiset<std::uint32_t> held_out;
  for (const artmap::Split& split : splits) {
    held_out.insert(split.held_out.begin(), split.held_out.end());
    artmap::Rows both;
    std::ranges::merge(split.training, split.held_out, std::back_inserter(both));
    CHECK(both == all);
    CHECK(std::ranges::count(artmap::select_rows(examples, split.held_out).classes, 1) == 25);
  }
  CHECK(std::ranges::equal(held_out, all));
  CHECK(artmap::stratified_folds(examples, all, 4, 1)[0].held_out != splits[0].held_out);
}

TEST_CASE("folds that learn at once predict as they would alone, searching their own rows only") {
  const Examples examples = rows_between(synthetic_examples(crowded), 0, 90);
  const ArtmapOptions options{.members = 2};
  const ArtmapSearch search{.widths = {0.3, 1}, .lambdas = {0.5}, .min_probabilities = {0, 0.9}};
  on_every_engine([&](ArtmapEngine& engine) {
    const ArtmapPredictions all = cross_validate_artmap(
        engine, examples, options, {.folds = 3, .search = search, .with_probabilities = true});
    for (const artmap::Split& split : artmap::stratified_folds(examples, artmap::first_rows(90), 3, 0)) {
      const Examples training = artmap::select_rows(examples, split.training);
      const ArtmapModel model = fitted(engine, training, search_artmap(engine, training, options, search));
      const Matrix alone = ArtmapPredictor(engine, model)
                               .predict(artmap::select_rows(examples, split.held_out), true)
                               .probabilities;
      CHECK(artmap::select_rows({all.probabilities}, split.held_out).features == alone);
    }
    CHECK_FAILS(InputError, "no more than the 90 rows",
                cross_validate_artmap(engine, examples, options, {.folds = 91}));
  });
}

TEST_CASE("the search passes over settings that cannot tell the classes apart") {
  const Examples examples = synthetic_examples({.features = 4, .blobs = 6, .rows_per_blob = 10});
  on_every_engine([&](ArtmapEngine& engine) {
    const ArtmapOptions best =
        search_artmap(engine, examples, {.seed = 3}, {.widths = {50, 0.3, 100}, .min_probabilities = {0}});
    CHECK(best.width == 0.3);
    CHECK(best.min_probability == 0);
    CHECK(best.seed == 3);
  });
}

}  // namespace equirun::test
