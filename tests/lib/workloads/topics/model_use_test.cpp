#include <numeric>
#include <set>

#include "tests/lib/workloads/topics/fits.hpp"

using namespace equirun;
using namespace equirun::test;

namespace {

Corpus documents_of(const Corpus& corpus, std::size_t first, std::size_t end) {
  Corpus part{.vocabulary_size = corpus.vocabulary_size};
  for (std::size_t document = first; document < end; ++document) {
    part.pairs.append(corpus.document(document).data(), corpus.document(document).size());
    part.offsets.push_back(part.pairs.size());
  }
  return part;
}

TopicModel reference_model(const Corpus& corpus, const TopicOptions& options) {
  return fit_topics(TopicEngine::reference(), corpus, options).model;
}

double weight_total(const TopicModel& model) {
  const std::span<const float> weights = model.word_topic.values();
  return std::accumulate(weights.begin(), weights.end(), 0.0) -
         model.beta * static_cast<double>(weights.size());
}

}  // namespace

TEST_CASE("inference matches the reference everywhere, and no document affects another") {
  for (const TopicMethod method : {cvb0, dense}) {
    const TopicModel model =
        reference_model(planted_corpus(), {.method = method, .topics = 17, .iterations = 5});
    Corpus corpus =
        synthetic_corpus({.documents = 70, .words = 600, .most_tokens = 90, .topics = 3, .seed = 1});
    const TopicOptions options{.holdout = 0.2, .iterations = 4};
    const TopicInference expected = infer_topics(TopicEngine::reference(), model, corpus, options);
    std::set<std::string> digests;
    on_every_device([&](Device& device) {
      const TopicInference found = infer_topics(device, model, corpus, options);
      CHECK(worst_relative_error({model, found.doc_topic}, {model, expected.doc_topic}) < tolerance);
      CHECK(*found.perplexity == doctest::Approx(*expected.perplexity).epsilon(10 * tolerance));
      CHECK(std::accumulate(found.shares.begin(), found.shares.end(), 0.0) == doctest::Approx(1));
      digests.insert(found.digest);
      digests.insert(
          infer_topics(device, model, corpus, {.holdout = 0.2, .iterations = 4, .resident_shards = 1})
              .digest);

      const Matrix together = infer_topics(device, model, corpus).doc_topic;
      const Matrix alone = infer_topics(device, model, documents_of(corpus, 41, 42)).doc_topic;
      CHECK(std::ranges::equal(alone.row(0), together.row(41)));
    });
    CHECK(digests.size() == 1);
  }
}

TEST_CASE("inference gives new documents the topics of their kind") {
  const TopicFit fit =
      fit_topics(TopicEngine::reference(), documents_of(planted_corpus(), 0, 60), {.topics = 3});
  const Matrix found =
      infer_topics(TopicEngine::reference(), fit.model, documents_of(planted_corpus(), 60, 90)).doc_topic;
  REQUIRE(std::set{top_topic(found, 0), top_topic(found, 1), top_topic(found, 2)}.size() == 3);
  for (std::size_t document = 0; document < 30; ++document)
    CHECK(top_topic(found, document) == top_topic(fit.doc_topic, document % 3));
}

TEST_CASE("an update matches the reference everywhere, with new words too") {
  for (const TopicMethod method : topic_methods) {
    const TopicModel model =
        reference_model(planted_corpus(), {.method = method, .topics = 17, .beta = 0.1, .iterations = 3});
    const TopicModel updated = check_everywhere(small_corpus(), {.iterations = 3}, {}, &model).model;
    CHECK(updated.method == method);
    CHECK(updated.word_topic.rows() == 701);
    CHECK(updated.training.documents == 90 + 131);
    CHECK(updated.training.updates == 1);
    CHECK(weight_total(updated) ==
          doctest::Approx(static_cast<double>(updated.training.tokens)).epsilon(1e-4));
  }
}

TEST_CASE("an update keeps the topics in their places, and gives a new word to the topic of its documents") {
  const TopicFit fit =
      fit_topics(TopicEngine::reference(), documents_of(planted_corpus(), 0, 60), {.topics = 3});
  Corpus more{.vocabulary_size = 601};
  for (std::size_t document = 60; document < 90; ++document) {
    more.pairs.append(planted_corpus().document(document).data(), planted_corpus().document(document).size());
    if (document % 3 == 1) more.pairs.push_back({600, 2});
    more.offsets.push_back(more.pairs.size());
  }
  const TopicFit updated = update_topics(TopicEngine::reference(), fit.model, more);
  for (std::size_t document = 0; document < 30; ++document)
    CHECK(top_topic(updated.doc_topic, document) == top_topic(fit.doc_topic, document % 3));
  CHECK(updated.model.word_topic.row(600)[top_topic(fit.doc_topic, 1)] > 19);
}

TEST_CASE("a corpus in other words than the model's is refused") {
  TopicModel model = reference_model(planted_corpus(), {.topics = 3, .iterations = 1});
  CHECK_FAILS(InputError, "701 words and the model 600",
              infer_topics(TopicEngine::reference(), model, small_corpus()));
  Corpus renamed = planted_corpus();
  model.words.assign(600, "tea");
  renamed.words.assign(600, "coffee");
  CHECK_FAILS(InputError, "coffee", update_topics(TopicEngine::reference(), model, renamed));
  model.alpha.pop_back();
  CHECK_FAILS(InputError, "alpha", infer_topics(TopicEngine::reference(), model, planted_corpus()));
}
