#include <set>

#include "runtime/core/backend.hpp"
#include "tests/lib/workloads/topics/fits.hpp"

using namespace equirun;
using namespace equirun::test;

TEST_CASE("cvb and cvb0 match a reference with their blocks, with the same bits everywhere") {
  std::vector<std::uint32_t> counts{17};
  if (full_run()) counts.insert(counts.end(), {1, 16, 48, 64, 81, 300, 1030, 4096});
  for (const TopicMethod method : {cvb, cvb0}) {
    for (const std::uint32_t count : counts) {
      // cvb divides by the square of beta, which magnifies rounding.
      const TopicOptions options{
          .method = method, .topics = count, .beta = 0.1, .holdout = 0.1, .iterations = 3};
      const TopicFit in_one = check_everywhere(small_corpus(), options);
      const TopicFit in_four = check_everywhere(small_corpus(), options, {.blocks = 4});
      CHECK(in_one.run.blocks == 1);
      CHECK(in_four.run.blocks == 4);
      if (count == 17) CHECK(worst_relative_error(in_one, in_four) > 100 * tolerance);
    }
  }
  check_everywhere(small_corpus(), {.method = cvb, .topics = 170, .beta = 0.1, .iterations = 2});
}

TEST_CASE("the data alone fixes the number of blocks") {
  const auto blocks = [](std::size_t documents, std::uint32_t words, TopicMethod method) {
    const Corpus corpus = synthetic_corpus({.documents = documents, .words = words, .most_tokens = 8});
    return topics::Division({corpus, {.method = method, .topics = 3}}, 0, 0).block_ends;
  };
  CHECK(blocks(40'000, 100, cvb0) == std::vector<std::size_t>{4, 8, 12, 16});
  CHECK(blocks(40'000, 100, lda).size() == 1);
  CHECK(blocks(40'000, 50'000, cvb0).size() == 1);
  CHECK(blocks(16'000, 100, cvb0).size() == 1);
}

TEST_CASE("one sweep of the sequential references gives what the formulas give by hand") {
  // One document, with word 0 twice and word 1 once. Their shares start at (3/4, 1/4) and (1/4, 3/4).
  const Corpus corpus{.offsets = {0, 2}, .pairs = {{0, 2}, {1, 1}}, .vocabulary_size = 2};
  const auto first_share = [&](TopicMethod method) {
    const topics::Problem problem(corpus, {.method = method, .topics = 2, .alpha = 0.5, .beta = 1});
    const auto reference = topics::make_reference(problem);
    std::vector<double> shares{0.75, 0.25, 0.25, 0.75};
    reference->write(topics::Table::shares, 0, std::span<const double>(shares));
    reference->prepare(problem.first_priors());
    reference->sweep(1, {});
    reference->read(topics::Table::shares, 0, std::span(shares));
    return shares[0] / shares[1];
  };
  // Without the first pair, the other's (1/4, 3/4) is left, with a variance of 3/16.
  const auto published = [](double a, double c) {
    return a / c * std::exp(3.0 / 32 * (1 / (c * c) - 1 / (a * a)));
  };
  CHECK(first_share(cvb) == doctest::Approx(published(0.75, 2.25) / published(1.25, 2.75)));
  // Without one of its tokens, (3/4, 1/4) more.
  CHECK(first_share(cvb0) == doctest::Approx((1.5 * 1.75 / 3) / (1.5 * 1.25 / 3)));
}

TEST_CASE("cvb and cvb0 take a long document, huge counts and extreme priors") {
  Corpus corpus = small_corpus();
  corpus.vocabulary_size = 2100;
  for (std::uint32_t word = 0; word < 2100; ++word) corpus.pairs.push_back({word, 1 + word % 3});
  corpus.offsets.push_back(corpus.pairs.size());
  for (const TopicMethod method : {cvb, cvb0})
    check_everywhere(corpus, {.method = method, .topics = 17, .beta = 0.1, .iterations = 2});

  for (std::size_t index = 0; index < corpus.pairs.size(); index += 40)
    corpus.pairs[index].count = UINT32_MAX;
  for (const TopicMethod method : {cvb, cvb0}) {
    for (const double prior : {TopicOptions::min_prior, TopicOptions::max_prior}) {
      std::set<std::string> digests;
      on_every_device([&](Device& device) {
        const TopicFit fit =
            fit_topics(device, corpus,
                       {.method = method, .topics = 17, .alpha = prior, .beta = prior, .iterations = 20});
        CHECK((all_positive(fit.doc_topic) && all_positive(fit.model.word_topic)));
        digests.insert(fit.model.training.digest);
      });
      CHECK(digests.size() == 1);
    }
  }
}

TEST_CASE("dense PLSA matches the reference and the sparse method") {
  std::vector<std::uint32_t> counts{17};
  if (full_run()) counts.insert(counts.end(), {1, 64, 300, 4096});
  for (const std::uint32_t count : counts) {
    TopicOptions options{.method = dense, .topics = count, .holdout = 0.1, .iterations = 3};
    const TopicFit fit = check_everywhere(small_corpus(), options);
    options.method = plsa;
    CHECK(worst_relative_error(fit, check_everywhere(small_corpus(), options)) < tolerance);
  }
  // Several tiles each way, with shards that straddle them.
  check_everywhere(synthetic_corpus({.documents = 1100, .words = 1100, .most_tokens = 9}),
                   {.method = dense, .topics = 17, .iterations = 2});
}

TEST_CASE("double precision follows the reference long after single has drifted") {
  std::vector<std::uint32_t> counts{17};
  if (full_run()) counts.insert(counts.end(), {1, 64, 300, 4096});
  for (const std::uint32_t count : counts) {
    for (const TopicMethod method : {plsa, dense}) {
      const TopicFit fit = check_everywhere(small_corpus(), {.method = method,
                                                             .topics = count,
                                                             .double_precision = true,
                                                             .holdout = 0.1,
                                                             .iterations = count == 17 ? 100 : 3});
      CHECK(fit.model.double_precision);
    }
  }
  const TopicOptions single{.method = plsa, .topics = 17, .holdout = 0.1, .iterations = 100};
  Device device("cpu", {.cache_directory = ""});
  CHECK(worst_relative_error(fit_topics(device, small_corpus(), single),
                             fit_topics(TopicEngine::reference(), small_corpus(), single)) > 1e-5);
}

TEST_CASE("a device with no doubles says so, and LDA takes none") {
  DeviceInfo info = find_device("cpu");
  info.has_double = false;
  Device device(info, backend::open(info, {}), {});
  for (const TopicMethod method : {plsa, dense}) {
    CHECK_FAILS(
        DeviceError, "has no doubles",
        fit_topics(device, small_corpus(), {.method = method, .topics = 3, .double_precision = true}));
  }
  CHECK_FAILS(InputError, "PLSA only",
              fit_topics(device, small_corpus(), {.topics = 3, .double_precision = true}));
}
