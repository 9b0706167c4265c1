// What the command's tests of teams cannot reach: mixed shapes, blocks, streaming and resident posts.
#include "lib/workloads/speech/device/device_networks.hpp"
#include "lib/workloads/speech/partition.hpp"
#include "lib/workloads/terms/partition.hpp"
#include "lib/workloads/terms/synthetic.hpp"
#include "lib/workloads/topics/partition.hpp"
#include "tests/lib/compute/distributed/teams.hpp"
#include "tests/lib/workloads/artmap/fixtures.hpp"
#include "tests/lib/workloads/topics/fits.hpp"

using namespace equirun;

TEST_CASE("every topic method gives a team the bits of one device") {
  const auto check = [](TopicOptions options, std::size_t shards, std::size_t blocks) {
    Team team = test::mixed_team();
    options.topics = 7;
    options.iterations = options.learn_beta ? 12 : 3;
    options.holdout = 0.1;
    CAPTURE(method_name(options.method));
    CAPTURE(blocks);
    const topics::Problem problem(test::small_corpus(), options);
    const topics::EngineOverrides overrides{{}, shards, blocks};
    const TopicFit split = topics::train(*topics::make_split_engine(team, problem, overrides));
    const TopicFit whole = topics::train(*topics::make_engine(team.devices().front(), problem, overrides));
    CHECK(first_difference(split, whole).value_or("") == "");
    CHECK(split.model.training.perplexity == whole.model.training.perplexity);
    CHECK(split.run.shards == whole.run.shards);
    CHECK(test::all_worked(team));
  };
  for (const TopicMethod method : topic_methods) check({.method = method}, 0, 0);
  check({.method = test::plsa, .double_precision = true}, 0, 0);
  check({.method = test::lda, .resident_shards = 1}, 0, 0);
  check({.method = test::cvb, .learn_beta = true, .resident_shards = 3}, 0, 4);
  check({.method = test::cvb0}, 7, 5);  // Some devices have no shard in a block.
}

TEST_CASE("a corpus with enough documents for blocks has several shards in each") {
  const Corpus corpus = topics::synthetic_corpus({.documents = 70'000, .words = 100, .most_tokens = 4});
  const topics::Division division({corpus, {.method = test::cvb, .topics = 3}}, 0, 0);
  CHECK(division.block_ends == std::vector<std::size_t>{4, 8, 12, 16, 20, 24, 28, 32});
}

TEST_CASE("a team counts terms as the reference does, resident or sent") {
  using namespace terms;
  const SyntheticPosts posts(topics::synthetic_corpus({.documents = 3001, .words = 2003, .most_tokens = 40}));
  const StopWords stop_words{{3, 50, 700}, 2};
  const auto reference = reference_counter(posts.collection(), stop_words);
  const PostSet previous = posts.sample(3, 2);
  PostSet last_two = PostSet::none(3001);
  for (const std::size_t post : {2999, 3000}) last_two.insert(post);
  for (const CounterOptions options : {CounterOptions{true}, {false}, {true, 9000}}) {
    Team team = test::mixed_team();
    const auto counter = split_counter(team, posts.collection(), stop_words, options);
    CHECK(counter->resident() == options.resident);
    for (const PostSet& matches : {posts.sample(9, 1), last_two}) {
      for (const TermRank rank : {TermRank::count, TermRank::rising}) {
        const bool rising = rank == TermRank::rising;
        const Ranking ranking(rank, matches.count(), rising ? previous.count() : 3001, 0);
        const CountRequest request{matches, ranking, 50, {}, 0, rising ? &previous : nullptr};
        CHECK(first_disagreement(*counter, *reference, request).value_or("") == "");
      }
    }
    CHECK(test::all_worked(team));
  }
}

TEST_CASE("a team gives the gradient and the logits of one device") {
  using namespace speech;
  constexpr u32 frames = 9000;
  Batch batch{Matrix(frames, FeatureSettings::coefficients), {0, frames}};
  for (u32 first = 0; first + 40 < frames; first += 45) batch.spans.push_back({first, first + 40, first % 3});
  const auto wave = [](std::span<float> values, float size) {
    for (std::size_t index = 0; index < values.size(); ++index)
      values[index] = size * std::sin(static_cast<float>(index));
  };
  wave(batch.frames.values(), 1);
  const Topology topology({.layers = "h16w11"}, 3);
  std::vector<float> weights(topology.parameters);
  wave(weights, 0.1F);

  Team team = test::mixed_team();
  const auto split = split_networks(team.internals(), Gemm::automatic);
  DeviceNetworks whole(team.devices().front(), Gemm::automatic);
  std::vector<float> expected(weights.size());
  std::vector<float> found(weights.size());
  const Objective objective = split->loss(topology, batch);
  for (const float first : {0.0F, 0.5F}) {
    weights[0] = first;
    CHECK(objective(weights, found) == whole.loss(topology, batch)(weights, expected));
    CHECK((found == expected && found[0] != 0));
  }
  CHECK(split->logits(topology, weights, batch) == whole.logits(topology, weights, batch));
  CHECK(test::all_worked(team));
}

TEST_CASE("a team learns and predicts with an ensemble as one device does, however it is split") {
  const Examples examples = test::synthetic_examples(test::crowded);
  for (const TeamSplit split : {TeamSplit::even, TeamSplit::automatic}) {
    Team team = test::mixed_team(split);
    ArtmapEngine together(team);
    ArtmapEngine alone(team.devices().front());
    const ArtmapModel model = test::fitted(together, examples, {.members = 5});
    CHECK(model == test::fitted(alone, examples, {.members = 5}));
    CHECK(ArtmapPredictor(together, model).predict(examples, true).probabilities ==
          ArtmapPredictor(alone, model).predict(examples, true).probabilities);
    CHECK(
        (split == TeamSplit::automatic ? team.members().front().speed.has_value() : test::all_worked(team)));

    Examples damaged = examples;
    damaged.features.row(250)[1] = NAN;
    CHECK_FAILS(InputError, "feature 2 of row 251", ArtmapPredictor(together, model).predict(damaged));
  }
}
