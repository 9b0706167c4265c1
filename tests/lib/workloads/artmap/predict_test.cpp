#include <numeric>

#include "lib/base/digest.hpp"
#include "lib/workloads/artmap/device/device_engine.hpp"
#include "tests/lib/workloads/artmap/fixtures.hpp"

namespace equirun::test {

namespace {

std::string bits_of(const ArtmapPredictions& predictions) {
  Digest digest;
  digest.add_values(predictions.classes);
  digest.add_values(predictions.confidences);
  digest.add_values(predictions.truth_probabilities);
  for (const Matrix* part : {&predictions.probabilities, &predictions.means, &predictions.spreads})
    digest.add_values(part->values());
  return digest.text();
}

/// Returns the device's.
ArtmapPredictions checked_predictions(ArtmapEngine& engine, const ArtmapModel& model, const Examples& rows,
                                      double tolerance, const Matrix& costs = {}) {
  ArtmapEngine reference = ArtmapEngine(Context::reference());
  const ArtmapPredictions expected = ArtmapPredictor(reference, model, costs).predict(rows, true);
  ArtmapPredictions found = ArtmapPredictor(engine, model, costs).predict(rows, true);
  CHECK(found.classes == expected.classes);
  CHECK(worst_error(found.confidences, expected.confidences) < tolerance);
  CHECK(worst_error(found.truth_probabilities, expected.truth_probabilities) < tolerance);
  for (const auto part :
       {&ArtmapPredictions::probabilities, &ArtmapPredictions::means, &ArtmapPredictions::spreads}) {
    CHECK(worst_error((found.*part).values(), (expected.*part).values()) < tolerance);
  }
  return found;
}

struct PredictionCase {
  Blobs blobs;
  ArtmapOptions options;
  std::string digest;
};

// Each digest came from a run that matched the reference.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a throw only fails the test.
const std::vector<PredictionCase> prediction_cases{
    {crowded, {}, "0e779254a8492d0dfa035b2af85f7fdb"},
    {crowded, {.min_probability = 0, .members = 3}, "435b91af225479334355e7d0f7b3a0b5"},
    {{.features = 2, .blobs = 3, .rows_per_blob = 1},
     {.members = 5, .ensemble_by = EnsembleBy::chunks},
     "6c5a05cc675a1ecf025e1a4a773c6252"},
    {{.features = 33, .blobs = 43, .rows_per_blob = 3, .deviation = 0.8F, .targets = 2},
     {.width = 2, .members = 2},
     "65a38f5c6c8c2496ba08bd6e5d6d52ae"},
    {{.features = 530, .blobs = 5, .rows_per_blob = 13, .deviation = 3, .classes = 2},
     {.width = 20, .lambda = 0.99},
     "70d42c1536e37c41f4a4d75f6d4929cc"},
};

}  // namespace

TEST_CASE("predictions agree with the reference, and do not depend on the pieces") {
  on_every_device([](Device& device) {
    ArtmapEngine engine(device);
    artmap::Tuning tuning = artmap::choose_tuning(device, ArtmapKernel::automatic);
    tuning.piece_bytes = 1;
    ArtmapEngine cramped(std::make_unique<artmap::DeviceEngine>(device, tuning));
    for (const PredictionCase& known : prediction_cases) {
      CAPTURE(known.blobs.features);
      const ArtmapModel model = fitted(engine, synthetic_examples(known.blobs), known.options);
      Blobs fresh = known.blobs;
      fresh.draw = 1;
      const Examples rows = synthetic_examples(fresh);
      // A score is a float sum with a term for each feature.
      const double tolerance = 1e-6 * static_cast<double>(model.features + 10);
      CHECK(bits_of(checked_predictions(engine, model, rows, tolerance)) == known.digest);
      ArtmapPredictor predictor(cramped, model);
      CHECK(bits_of(predictor.predict(rows, true)) == known.digest);
      CHECK(bits_of(predictor.predict(rows_between(rows, 0, 0))) == bits_of({}));
    }
  });
}

TEST_CASE("a posterior, a mixture and a cost worked by hand") {
  const auto check = [](ArtmapEngine& engine) {
    // Two categories of one row each, at 0 and 1, with variance 1/8. At 0.4 their odds are e^0.8 to 1.
    const Examples classes{Matrix(2, 1, {0, 1}), {0, 1}};
    const Examples asked{Matrix(1, 1, {0.4F})};
    const double second = 1 / (1 + std::exp(0.8));
    const ArtmapModel model = fitted(engine, classes);
    const ArtmapPredictions plain = ArtmapPredictor(engine, model).predict(asked, true);
    CHECK(plain.classes[0] == 0);
    CHECK(plain.probabilities.row(0)[1] == doctest::Approx(second));
    CHECK(ArtmapPredictor(engine, model, Matrix(2, 2, {0, 1, 3, 0})).predict(asked).classes[0] == 1);
    CHECK(ArtmapPredictor(engine, model, Matrix(2, 2, {0, 3, 1, 0})).predict(asked).classes[0] == 0);

    for (const float unit : {1e-40F, 1e38F}) {
      CHECK(ArtmapPredictor(engine, model, Matrix(2, 2, {0, unit, 3 * unit, 0})).predict(asked).classes[0] ==
            1);
    }

    const ArtmapModel regressor =
        fitted(engine, {classes.features, {}, Matrix(2, 1, {-1, 1})}, {.target_width = 0.2});
    const ArtmapPredictions mixed = ArtmapPredictor(engine, regressor).predict(asked);
    const double mean = 2 * second - 1;
    CHECK(mixed.means.row(0)[0] == doctest::Approx(mean));
    CHECK(mixed.spreads.row(0)[0] == doctest::Approx(std::sqrt(1 - mean * mean + 0.5 * 0.2 * 0.2)));
  };
  ArtmapEngine reference = ArtmapEngine(Context::reference());
  check(reference);
  on_every_engine(check);
}

TEST_CASE("4,096 features, constant columns and far rows give probabilities") {
  Examples examples =
      synthetic_examples({.features = 4096, .blobs = 3, .rows_per_blob = 4, .deviation = 0.2F});
  for (std::size_t row = 0; row < examples.size(); ++row)
    std::ranges::fill(examples.features.row(row).first(100), 0.0F);
  Examples asked = examples;
  std::ranges::fill(asked.features.row(0), 3e38F);
  std::ranges::fill(asked.features.row(1), 1e-42F);
  on_every_engine([&](ArtmapEngine& engine) {
    for (const ArtmapVariance variance : {ArtmapVariance::floor, ArtmapVariance::published}) {
      const ArtmapModel model = fitted(engine, examples, ArtmapOptions::defaults(Task::classify, variance));
      ArtmapEngine reference = ArtmapEngine(Context::reference());
      CHECK(model.members[0].map_field == fitted(reference, examples, model.options).members[0].map_field);
      CHECK(checked_predictions(engine, model, examples, 1e-6).classes == examples.classes);
      const Matrix probabilities = ArtmapPredictor(engine, model).predict(asked, true).probabilities;
      for (const std::size_t row : {0, 1}) {
        CHECK(std::accumulate(probabilities.row(row).begin(), probabilities.row(row).end(), 0.0) ==
              doctest::Approx(1));
      }
      CHECK_NOTHROW(fitted(engine, asked, model.options).validate());
    }
  });
}

TEST_CASE("prediction refuses what it cannot use") {
  Examples examples = synthetic_examples(crowded);
  on_every_engine([&](ArtmapEngine& engine) {
    const ArtmapModel model = fitted(engine, rows_between(examples, 0, 10));
    Examples bad = examples;
    bad.features.row(299)[4] = INFINITY;
    CHECK_FAILS(InputError, "feature 5 of row 300 is inf", ArtmapPredictor(engine, model).predict(bad));
    CHECK_FAILS(InputError, "the rows have 2", ArtmapPredictor(engine, model).predict({Matrix(1, 2)}));
    CHECK_FAILS(InputError, "has 3 classes", ArtmapPredictor(engine, model, Matrix(2, 2)));
    CHECK_FAILS(InputError, "learnt nothing", ArtmapPredictor(engine, ArtmapModel::blank(examples, {})));
  });
}

TEST_CASE("a score counts only rows that have their truth") {
  const Examples rows{Matrix(3, 1), {1, Examples::no_class, 0}};
  ArtmapScore score;
  score.add({{1, 1, 1}, {0.5F, 1, 1}, {0.5F, 0, 0}}, rows);
  CHECK(score.accuracy() == 0.5);
  CHECK(score.log_loss() == doctest::Approx(12 * std::log(2)));
  CHECK(score.confusion == decltype(score.confusion){{{0, 1}, 1}, {{1, 1}, 1}});

  ArtmapScore errors;
  errors.add({.means = Matrix(3, 1, {1, 5, 7})}, {Matrix(3, 1), {}, Matrix(3, 1, {0, NAN, 0})});
  CHECK(errors.rmse(0) == 5);
}

}  // namespace equirun::test
