#include "lib/workloads/topics/convergence.hpp"

#include "tests/lib/workloads/topics/fits.hpp"

using namespace equirun;
using namespace equirun::test;

namespace {

std::uint32_t sweeps_to_stop(const std::function<double(double)>& likelihood,
                             topics::Convergence::Scale scale = {}) {
  topics::Convergence convergence({}, scale);
  std::uint32_t sweeps = 0;
  while (!convergence.reached() && ++sweeps < 1000) convergence.observe(sweeps, likelihood(sweeps));
  return sweeps;
}

}  // namespace

TEST_CASE("a flat start is not taken for convergence") {
  // The likelihood creeps, then leaps around sweep 100, then settles.
  CHECK(sweeps_to_stop([](double sweep) { return -9000 + 1000 / (1 + std::exp((100 - sweep) / 10)); }) ==
        160);
}

TEST_CASE("a falling likelihood is not convergence, until it has all but stopped") {
  CHECK(sweeps_to_stop([](double sweep) { return -9000 - sweep / 2; }) == 1000);
  CHECK(sweeps_to_stop([](double sweep) { return -9000 + 100 * std::exp(-sweep / 20); }) == 140);
}

TEST_CASE("topics that overlap get more sweeps, unless nothing moves") {
  const auto slow = [](double sweep) { return -9000 - 100 / sweep; };
  CHECK(sweeps_to_stop(slow, {.unigram = -9500, .most_gain = 2000}) == 30);
  CHECK(sweeps_to_stop(slow, {.unigram = -9120, .most_gain = 2000}) == 190);
  CHECK(sweeps_to_stop([](double /*sweep*/) { return -9000; }, {.unigram = -9120, .most_gain = 2000}) == 30);
}

TEST_CASE("momentum starts with the third sweep, and halves whenever the likelihood falls") {
  topics::Convergence convergence({.momentum = 0.5}, {});
  CHECK(convergence.momentum(1) == 0);
  convergence.observe(10, -100);
  convergence.observe(20, -90);
  CHECK(convergence.momentum(20) == 0.5);
  convergence.observe(30, -91);
  convergence.observe(40, -89);
  CHECK(convergence.momentum(40) == 0.25);
}

TEST_CASE("with momentum, PLSA fits better in 12 sweeps than plain EM does in 16") {
  // Each document mixes two of six topics, which makes EM slow.
  const Corpus pure =
      synthetic_corpus({.documents = 300, .words = 400, .least_tokens = 50, .most_tokens = 150, .topics = 6});
  Corpus corpus{.vocabulary_size = 400};
  for (std::size_t document = 0; document < 300; ++document) {
    std::vector<std::uint32_t> counts(400);
    for (const std::size_t source : {document, document * document / 7 % 300}) {
      for (const Pair pair : pure.document(source)) counts[pair.word] += pair.count;
    }
    append_document(corpus, counts);
  }
  const auto perplexity = [&](std::uint32_t sweeps, double momentum) {
    return fit_topics(TopicEngine::reference(), corpus,
                      {.method = plsa, .topics = 12, .iterations = sweeps, .momentum = momentum})
        .model.training.training_perplexity;
  };
  CHECK(perplexity(12, TopicOptions{}.momentum) < perplexity(16, 0));
}
