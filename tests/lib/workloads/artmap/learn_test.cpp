#include "lib/workloads/artmap/device/device_engine.hpp"
#include "tests/lib/workloads/artmap/fixtures.hpp"

namespace equirun::test {

namespace {

struct LearningCase {
  const char* name;
  Blobs blobs;
  ArtmapOptions options;
  std::string digest;
};

// Each digest came from a run that matched the reference step by step.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): a throw only fails the test.
const std::vector<LearningCase> learning_cases{
    {"defaults", crowded, {}, "f469490bec09046bec5d6defcb6cdc06"},
    {"published",
     crowded,
     {.lambda = 0.01, .variance = ArtmapVariance::published},
     "13089c5531871407d115ca7e587c26b1"},
    {"no match tracking", crowded, {.min_probability = 0}, "8867c77a2986d0202f10c9b7d1b2db18"},
    {"capped", crowded, {.min_probability = 0.4, .max_categories = 2}, "500c6c25f385f06102d15f0ad4cd21b6"},
    {"capped late", crowded, {.max_categories = 40}, "b9161307f76f9091e0d56a1fe4fc40a0"},
    {"regression",
     {.features = 3, .blobs = 10, .rows_per_blob = 15, .deviation = 0.4F, .targets = 2},
     {.target_width = 0.3},
     "15656a5a3c39cdec047beb81b2b462d8"},
    {"one feature",
     {.features = 1, .blobs = 4, .rows_per_blob = 20, .deviation = 0.5F},
     {},
     "ad803f049cc071e8167505e9d5e43887"},
    {"two spans",
     {.features = 301, .blobs = 6, .rows_per_blob = 12, .deviation = 0.47F, .classes = 2},
     {},
     "c92c625b92b51b1d674d2b6c9375d322"},
};

ArtmapModel fitted_in_batches(ArtmapEngine& engine, const Examples& examples, const ArtmapOptions& options,
                              std::size_t batch, bool reloading) {
  std::optional<ArtmapLearner> learner(std::in_place, engine, ArtmapModel::blank(examples, options));
  for (std::size_t first = 0; first < examples.size(); first += batch) {
    learner->learn(rows_between(examples, first, first + batch));
    if (reloading) learner.emplace(engine, learner->model());
  }
  return learner->model();
}

Examples on_a_line(const std::vector<std::pair<float, std::uint32_t>>& rows) {
  Examples examples{Matrix(rows.size(), 1)};
  for (const auto& [x, label] : rows) {
    examples.features.row(examples.classes.size())[0] = x;
    examples.classes.push_back(label);
  }
  return examples;
}

}  // namespace

TEST_CASE("each step agrees with the reference, and kernels, batches and reloading leave the bits alone") {
  on_every_device([](Device& device) {
    ArtmapEngine compact(device, ArtmapKernel::compact);
    ArtmapEngine grid(device, ArtmapKernel::grid);
    for (const LearningCase& known : learning_cases) {
      const std::string name = known.name;
      CAPTURE(name);
      const Examples examples = synthetic_examples(known.blobs);
      const ArtmapModel model = checked_step_by_step(compact, examples, known.options);
      CHECK(model.digest() == known.digest);
      CHECK(fitted(compact, examples, known.options) == model);
      CHECK(fitted(grid, examples, known.options) == model);
      CHECK(fitted_in_batches(grid, examples, known.options, 33, true) == model);
    }
  });
}

TEST_CASE("a GPU keeps the bits with smaller groups, older warps or none") {
  const Examples examples = synthetic_examples(
      {.features = 270, .blobs = 300, .rows_per_blob = 3, .deviation = 0.6F, .classes = 4});
  on_every_device([&](Device& device) {
    if (device.info().type == DeviceType::cpu) return test::skip_on(device, "a CPU has no warps");
    const auto run = [&](const artmap::Tuning& tuning) {
      ArtmapEngine engine(std::make_unique<artmap::DeviceEngine>(device, tuning));
      const ArtmapModel model = fitted(engine, examples);
      return std::pair(model, ArtmapPredictor(engine, model).predict(examples, true).probabilities);
    };
    artmap::Tuning tuning = artmap::choose_tuning(device, ArtmapKernel::automatic);
    const auto usual = run(tuning);
    tuning.target.compute_capability = std::min(tuning.target.compute_capability, 75U);
    CHECK(run(tuning) == usual);
    tuning.group_size = 32;
    CHECK(run(tuning) == usual);
    tuning.group_size = 128;
    tuning.target.sub_groups = {};
    CHECK(run(tuning) == usual);
  });
}

TEST_CASE("with lambda = 1, rounding puts no new category over the limit") {
  const Examples examples =
      synthetic_examples({.features = 34, .blobs = 1, .rows_per_blob = 2, .deviation = 0});
  const auto check = [&](ArtmapEngine& engine) {
    for (const double width : {0.3, 0.5, 0.7, 1.0, 3.0})
      CHECK(fitted(engine, examples, {.width = width, .lambda = 1}).categories() == 1);
  };
  ArtmapEngine reference = ArtmapEngine(Context::reference());
  check(reference);
  on_every_engine(check);
}

TEST_CASE("the limit on categories holds for ARTb too") {
  const Examples examples = synthetic_examples({.features = 2, .blobs = 30, .targets = 3});
  on_every_engine([&](ArtmapEngine& engine) {
    CHECK(checked_step_by_step(engine, examples, {.max_categories = 5}).members[0].targets.size() == 5);
  });
}

TEST_CASE("rows worked by hand") {
  const auto check = [](ArtmapEngine& engine) {
    const auto choices = [&](const Examples& examples, const ArtmapOptions& options) {
      return ArtmapLearner(engine, ArtmapModel::blank(examples, options)).learn(examples).categories;
    };
    using Choices = std::vector<std::uint32_t>;
    // A variance of Q / c + 0.125 may reach 0.25, so a second row may lie 0.707 from the first.
    CHECK(choices(on_a_line({{0, 0}, {0.7F, 0}}), {}) == Choices{0, 0});
    CHECK(choices(on_a_line({{0, 0}, {0.72F, 0}}), {}) == Choices{0, 1});
    // The last row is nearest to category 1, of the other class. Only a smaller category may then take it.
    const Examples smaller_waits = on_a_line({{0, 0}, {0.9F, 1}, {0.3F, 1}, {0.45F, 0}});
    CHECK(choices(on_a_line({{0.9F, 1}, {0.3F, 1}, {0, 0}, {0.45F, 0}}), {}) == Choices{0, 0, 1, 1});
    // Here the rival has one row, and nothing is smaller.
    CHECK(choices(on_a_line({{0, 0}, {0.5F, 1}, {0.45F, 0}}), {}) == Choices{0, 1, 2});
    CHECK(choices(smaller_waits, {.min_probability = 0}) == Choices{0, 1, 0, 0});
    // At the limit, the row's own class comes before nearness, and nearness decides for a new class.
    CHECK(choices(on_a_line({{0, 0}, {9, 1}, {8, 0}, {9, 2}}), {.max_categories = 2}) == Choices{0, 1, 0, 1});
    // With lambda = 1 a new category is at the limit, and takes only its own row again.
    CHECK(choices(on_a_line({{1, 0}, {1, 0}, {1.1F, 0}}), {.lambda = 1}) == Choices{0, 0, 1});

    const ArtCategories one = fitted(engine, on_a_line({{0, 0}, {0.5F, 0}, {0.25F, 0}})).members[0].inputs;
    CHECK(one.counts == Choices{3});
    CHECK(one.means.row(0)[0] == 0.25F);
    CHECK(one.squares.row(0)[0] == 0.125F);
  };
  ArtmapEngine reference = ArtmapEngine(Context::reference());
  check(reference);
  on_every_engine(check);
}

TEST_CASE("categories and links outgrow their room many times, and nothing changes") {
  const Examples examples = synthetic_examples(
      {.features = 20, .blobs = 700, .rows_per_blob = 3, .deviation = 0.3F, .classes = 300});
  for (const ArtmapOptions& options : {ArtmapOptions{}, ArtmapOptions{.max_categories = 100}}) {
    ArtmapEngine reference = ArtmapEngine(Context::reference());
    ArtmapLearner follower(reference, ArtmapModel::blank(examples, options));
    const ArtmapTrace expected = follower.learn(examples);
    on_every_device([&](Device& device) {
      for (const ArtmapKernel kernel : {ArtmapKernel::compact, ArtmapKernel::grid}) {
        artmap::Tuning tuning = artmap::choose_tuning(device, kernel);
        tuning.piece_bytes = 1;
        ArtmapEngine engine(std::make_unique<artmap::DeviceEngine>(device, tuning));
        ArtmapLearner learner(engine, ArtmapModel::blank(examples, options));
        const ArtmapTrace trace = learner.learn(examples);
        CHECK(trace.categories == expected.categories);
        CHECK(worst_error(trace.predictions.truth_probabilities, expected.predictions.truth_probabilities) <
              1e-3);
        CHECK(learner.model().members[0].map_field == follower.model().members[0].map_field);
      }
    });
  }
}

TEST_CASE("a member of an ensemble is the model of its own rows") {
  const Examples examples = synthetic_examples(crowded);
  on_every_device([&](Device& device) {
    for (const ArtmapKernel kernel : {ArtmapKernel::compact, ArtmapKernel::grid}) {
      ArtmapEngine engine(device, kernel);
      for (const EnsembleBy by : {EnsembleBy::orders, EnsembleBy::chunks}) {
        const ArtmapOptions options{.members = 3, .ensemble_by = by, .seed = 5};
        const ArtmapModel ensemble = fitted(engine, examples, options);
        const auto orders =
            artmap::member_orders(ArtmapModel::blank(examples, options), artmap::first_rows(examples.size()));
        CHECK(orders[1].size() == (by == EnsembleBy::orders ? 300 : 100));
        CHECK(orders[1] != orders[2]);
        for (std::size_t member = 0; member < 3; ++member) {
          CHECK(ensemble.members[member] ==
                fitted(engine, artmap::select_rows(examples, orders[member])).members[0]);
        }
        if (by == EnsembleBy::chunks)
          CHECK(fitted_in_batches(engine, examples, options, 71, true) == ensemble);
      }
    }
  });
}

TEST_CASE("no wait for the host comes with each row, and memory does not grow with the rows") {
  const Examples examples = synthetic_examples({.features = 8, .blobs = 4, .rows_per_blob = 256});
  on_every_device(
      [&](Device& device) {
        ArtmapEngine engine(device, ArtmapKernel::grid);
        ArtmapLearner learner(engine, ArtmapModel::blank(examples, {}));
        learner.learn(examples);
        const std::vector<ProfileEntry> steps = device.take_profile();
        CHECK(std::ranges::count(steps, "read", &ProfileEntry::name) < 8);
        CHECK(std::ranges::count(steps, "artmap_score_window", &ProfileEntry::name) == 1024 / 32);
        learner.learn(examples);
        const std::uint64_t early = device.usage().memory_bytes;
        for (int again = 0; again < 3; ++again) learner.learn(examples);
        CHECK(device.usage().memory_bytes == early);
      },
      {.profile = true});
}

TEST_CASE("bad rows and options are refused, and the model stays as it was") {
  ArtmapEngine engine = ArtmapEngine(Context::reference());
  const Examples good = on_a_line({{0, 0}, {1, 1}});
  ArtmapLearner learner(engine, fitted(engine, good));
  const ArtmapModel before = learner.model();
  CHECK_FAILS(InputError, "feature 1 of row 2 is nan", learner.learn(on_a_line({{0, 0}, {NAN, 0}})));
  CHECK_FAILS(InputError, "row 2 has no class", learner.learn(on_a_line({{0, 0}, {1, Examples::no_class}})));
  CHECK_FAILS(InputError, "has 1 features, and the rows have 5", learner.learn(synthetic_examples(crowded)));
  CHECK_FAILS(InputError, "0 classes for 2 rows", learner.learn({good.features}));
  CHECK(learner.model() == before);
  CHECK_FAILS(InputError, "width is 0; it must be from 0.001 to 1000", fitted(engine, good, {.width = 0}));
  CHECK_FAILS(InputError, "lambda is nan; it must be", fitted(engine, good, {.lambda = NAN}));
  CHECK_FAILS(InputError, "members is 0; it must be", fitted(engine, good, {.members = 0}));
  ArtmapModel broken = before;
  broken.members[0].map_field[1].outcome = 2;
  CHECK_FAILS(InputError, "out of range", ArtmapLearner(engine, broken));
}

}  // namespace equirun::test
