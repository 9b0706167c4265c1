#include <set>

#include "lib/workloads/topics/training.hpp"
#include "runtime/core/backend.hpp"
#include "tests/lib/workloads/topics/fits.hpp"

using namespace equirun;
using namespace equirun::test;

namespace {

std::string digest_with(Device& device, const TopicOptions& options,
                        const topics::EngineOverrides& overrides) {
  return fit_with(device, small_corpus(), options, overrides).model.training.digest;
}

}  // namespace

TEST_CASE("both models match the reference, with the same bits everywhere, for any number of topics") {
  // Every depth, and clusters from 4 to 256 items.
  std::vector<std::uint32_t> counts{1, 17, 64, 81, 300, 4096};
  if (test::full_run())
    counts.insert(counts.end(), {2, 7, 16, 48, 65, 128, 161, 256, 512, 641, 1030, 2048, 2561});
  for (const std::uint32_t count : counts) {
    for (const TopicMethod method : {lda, plsa}) {
      // Each takes two builds, and PLSA's kernels are LDA's less a step.
      if (method == plsa && count != 17 && count != 300 && !test::full_run()) continue;
      check_everywhere(
          small_corpus(),
          {.method = method, .topics = count, .holdout = 0.1, .iterations = 3, .active_sets = false});
    }
  }
}

TEST_CASE("long documents with frequent words take one step, which also matches the reference") {
  const Corpus corpus = synthetic_corpus(
      {.documents = 150, .words = 300, .least_tokens = 500, .most_tokens = 1500, .topics = 3});
  CHECK(topics::Problem(small_corpus(), {.topics = 17}).steps() == 3);
  for (const std::uint32_t count : {17, 300}) {
    const TopicOptions options{.topics = count, .holdout = 0.1, .iterations = 4};
    CHECK(topics::Problem(corpus, options).steps() == 1);
    check_everywhere(corpus, options);
  }
}

TEST_CASE("every number of topics has a geometry that wastes little") {
  for (std::uint32_t count = 1; count <= TopicOptions::max_topics; ++count) {
    const topics::Geometry geometry({.topics = count});
    REQUIRE((geometry.columns() >= count && geometry.columns() <= count * 4 / 3 + 16 && geometry.depth <= 5));
    const topics::Geometry shallow({.method = cvb, .topics = count});
    REQUIRE((shallow.columns() >= count && shallow.columns() <= count * 3 / 2 + 16 && shallow.depth <= 3));
  }
}

TEST_CASE("tunings, threads and streaming leave the bits alone; the seed and the shards' bounds do not") {
  on_every_device([](Device& device) {
    TopicOptions options{.topics = 17, .holdout = 0.1, .iterations = 3};
    const TopicFit usual = fit_topics(device, small_corpus(), options);
    const std::string& digest = usual.model.training.digest;
    CHECK(usual.run.shards == 16);
    CHECK(usual.run.resident_shards == 16);

    KernelTarget plain = kernel_target(device);
    plain.sub_groups = {};
    plain.has_atomic_64 = false;
    const std::size_t group_size = device.shape() == Shape::cpu ? 1 : 16;
    CHECK(digest_with(device, options, {topics::Tuning{plain, group_size, 1, 1}}) == digest);
    CHECK(digest_with(device, options, {.shards = 3}) != digest);

    for (const std::uint32_t at_a_time : {1, 5}) {
      options.resident_shards = at_a_time;
      const TopicFit streamed = fit_topics({device, {.threads = at_a_time}}, small_corpus(), options);
      CHECK(streamed.run.resident_shards == at_a_time);
      CHECK(first_difference(streamed, usual).value_or("").empty());
    }
    options.seed = 1;
    CHECK_CONTAINS(first_difference(fit_topics(device, small_corpus(), options), usual).value_or(""),
                   "the weight of word '");
  });
}

TEST_CASE("more shards than one launch takes give the same bits, resident or not") {
  std::set<std::string> digests;
  on_every_device([&](Device& device) {
    for (const std::uint32_t at_a_time : {0, 1}) {
      digests.insert(
          digest_with(device, {.topics = 17, .iterations = 3, .resident_shards = at_a_time}, {.shards = 40}));
    }
  });
  CHECK(digests.size() == 1);
}

TEST_CASE("a device whose groups cannot hold a row's work-items falls back on the cpu shape") {
  const TopicOptions options{.topics = 300, .iterations = 1};
  Device usual("cpu", {.cache_directory = ""});
  DeviceInfo info = usual.info();
  info.type = DeviceType::gpu;
  info.max_group_size = 8;
  Device narrow(info, backend::open(info, {}), usual.options());
  const TopicFit fit = fit_topics(narrow, small_corpus(), options);
  CHECK(fit.run.shape == Shape::cpu);
  CHECK(fit.model.training.digest == fit_topics(usual, small_corpus(), options).model.training.digest);
  Device forced(info, backend::open(info, {}), {.shape = Shape::gpu});
  CHECK_FAILS(DeviceError, "groups of 8 items", fit_topics(forced, small_corpus(), options));
}

TEST_CASE("counts survive 2^32 tokens, and extreme priors give no NaN") {
  Corpus corpus = small_corpus();
  for (std::size_t index = 0; index < corpus.pairs.size(); index += 40)
    corpus.pairs[index].count = UINT32_MAX;
  REQUIRE(corpus.tokens() > std::uint64_t{1} << 38);
  for (const TopicMethod method : {lda, plsa}) {
    const TopicFit fit =
        check_everywhere(corpus, {.method = method, .topics = 17, .holdout = 0.5, .iterations = 2});
    CHECK(fit.model.training.tokens == corpus.tokens());
  }
  for (const double prior : {TopicOptions::min_prior, TopicOptions::max_prior}) {
    std::set<std::string> digests;
    on_every_device([&](Device& device) {
      const TopicFit fit = fit_topics(
          device, corpus, {.topics = 17, .alpha = prior, .beta = prior, .holdout = 0.1, .iterations = 20});
      CHECK((all_positive(fit.doc_topic) && all_positive(fit.model.word_topic) &&
             std::isfinite(*fit.model.training.perplexity)));
      digests.insert(fit.model.training.digest);
    });
    CHECK(digests.size() == 1);
  }
}

TEST_CASE("a frequent word may crowd into one interval of a shard") {
  // Shards have 16,000 documents, and word 1 fills the first 2,048 of them.
  Corpus corpus{.vocabulary_size = 2};
  for (std::uint32_t document = 0; document < 16 * 16'000; ++document) {
    if (document % 100 == 0) corpus.pairs.push_back({0, 1});
    if (document < 2048) corpus.pairs.push_back({1, 1 + document % 3});
    corpus.offsets.push_back(corpus.pairs.size());
  }
  check_everywhere(corpus, {.topics = 2, .iterations = 2});
}

TEST_CASE("one token among empty documents is a corpus, and their rows stay uniform") {
  const Corpus corpus{.offsets = {0, 0, 1, 1}, .pairs = {{1, 1}}, .vocabulary_size = 2};
  for (const TopicMethod method : {lda, plsa}) {
    const Matrix theta =
        normalize_rows(check_everywhere(corpus, {.method = method, .topics = 2, .iterations = 2}).doc_topic);
    REQUIRE(theta.rows() == 3);
    CHECK(theta.row(0)[0] == 0.5F);
    CHECK(theta.row(2)[1] == 0.5F);
  }
}

TEST_CASE("without momentum, PLSA's likelihood never falls beyond rounding") {
  on_every_device([](Device& device) {
    const TopicOptions options{.method = plsa, .topics = 17, .momentum = 0};
    const topics::Problem problem(small_corpus(), options);
    const auto engine = topics::make_engine(device, problem);
    topics::start(*engine);
    const double first = engine->log_likelihood(topics::Part::training);
    double previous = first;
    for (int sweep = 0; sweep < 100; ++sweep) {
      engine->sweep(1, {});
      const double likelihood = engine->log_likelihood(topics::Part::training);
      REQUIRE(likelihood > previous * (1 + 1e-6));
      previous = likelihood;
    }
    CHECK(previous > 0.9 * first);
  });
}

TEST_CASE("training stops by itself, on the same sweep everywhere, having found the planted topics") {
  const Corpus& corpus = planted_corpus();
  for (const TopicMethod method : {lda, plsa}) {
    std::set<std::string> digests;
    on_every_device([&](Device& device) {
      std::uint32_t reports = 0;
      TopicOptions options{.method = method, .topics = 3};
      Context context(device);
      context.progress = [&](const Progress& progress) {
        CHECK((progress.done == ++reports && progress.total >= reports));
      };
      const TopicFit fit = fit_topics(context, corpus, options);
      CHECK(fit.converged);
      CHECK(fit.model.training.iterations == reports);
      CHECK(reports < 200);
      digests.insert(fit.model.training.digest);

      const auto top = [&](std::size_t document) { return top_topic(fit.doc_topic, document); };
      CHECK(std::set{top(0), top(1), top(2)}.size() == 3);
      for (std::size_t document = 3; document < 90; ++document) REQUIRE(top(document) == top(document % 3));
    });
    CHECK(digests.size() == 1);
  }
}

TEST_CASE("every tenth token is held out, counting on through the corpus") {
  const Corpus corpus{.offsets = {0, 2, 4}, .pairs = {{0, 9}, {1, 1}, {0, 25}, {2, 4}}, .vocabulary_size = 3};
  const TopicOptions options{.topics = 2, .holdout = 0.1};
  const topics::Problem problem(corpus, options);
  const auto pairs_in = [&](topics::Part part) {
    std::vector<Pair> pairs;
    for (const std::size_t document : {0, 1}) {
      problem.for_each_pair(part, document, [&](auto word, auto count) { pairs.push_back({word, count}); });
    }
    return pairs;
  };
  CHECK(pairs_in(topics::Part::held_out) == std::vector<Pair>{{1, 1}, {0, 2}});
  CHECK(pairs_in(topics::Part::training) == std::vector<Pair>{{0, 9}, {0, 23}, {2, 4}});
  CHECK_FAILS(InputError, "withholds none of the 39",
              fit_topics(TopicEngine::reference(), corpus, {.topics = 2, .holdout = 0.01}));
}
