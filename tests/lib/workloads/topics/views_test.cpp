#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "lib/workloads/topics/views/views.hpp"

namespace equirun {
namespace {

/// Each topic has a bump of words that its neighbours overlap, and some common words. They lie in two rows, of
/// unequal size so that the map's axes are not a tie.
TopicModel bumpy_model(std::size_t topics, std::size_t words) {
  TopicModel model{.beta = 0.01, .word_topic = Matrix(words, topics)};
  std::minstd_rand random;
  for (std::size_t word = 0; word < words; ++word) {
    for (std::size_t topic = 0; topic < topics; ++topic) {
      const std::size_t centre = 100 + 3 * topic + (topic % 4 == 0 ? words / 2 : 0);
      const double away = (static_cast<double>(word) - static_cast<double>(centre)) / 40;
      const double count =
          300 * std::exp(-away * away) + (random() % 4 == 0 ? 200 / (static_cast<double>(word) + 1) : 0);
      model.word_topic.row(word)[topic] = static_cast<float>(model.beta + count);
    }
  }
  return model;
}

double apart(const TopicMap& map, std::size_t a, std::size_t b) {
  return std::hypot(map.places[a].x - map.places[b].x, map.places[a].y - map.places[b].y);
}

TEST_CASE("topics without a word in common lie 1 apart, and equal ones together") {
  TopicModel model{.word_topic = Matrix(2, 3, {5.0F, 1e-9F, 2.0F, 1e-9F, 7.0F, 1e-9F})};
  const TopicMap map = map_topics(model);
  CHECK(apart(map, 0, 1) == doctest::Approx(1));
  CHECK(apart(map, 0, 2) < 1e-4);
  CHECK(map.explained == doctest::Approx(1));
  CHECK(map.places[0].nearest.at(0).topic == 2);

  model.word_topic = Matrix(1, 2, {1.0F, 2.0F});
  CHECK(apart(map_topics(model), 0, 1) == 0);
}

TEST_CASE("a map from a tenth of the terms is close to the exact one, on any number of threads") {
  const TopicModel model = bumpy_model(70, 2000);
  const std::uint64_t terms = 70 * 69 / 2 * 2000 / 10;
  const TopicMap exact = map_topics(model);
  const TopicMap rough = map_topics(model, 1, terms);
  const TopicMap threaded = map_topics(model, 3, terms);
  CHECK(exact.cutoff == 0);
  CHECK(rough.cutoff > 0);
  for (std::size_t a = 0; a < 70; ++a) {
    CHECK((rough.places[a].nearest[0].topic % 4 == 0) == (a % 4 == 0));
    for (std::size_t b = 0; b < a; ++b) {
      CHECK(std::abs(apart(rough, a, b) - apart(exact, a, b)) < 0.03);  // About a circle's radius.
      CHECK(apart(rough, a, b) == apart(threaded, a, b));
    }
  }
}

TEST_CASE("a lexicon of part of the vocabulary holds the most relevant words at every lambda") {
  const std::size_t words = TopicLexicon::commonest + 3000;
  const TopicModel model = bumpy_model(67, words);
  const TopicLexicon lexicon = topic_lexicon(model, 3);
  CHECK(lexicon.words.size() < words);

  const Matrix phi = normalize_columns(model.word_topic);
  const std::vector<TopicSummary> summaries = summarize(model, 0);
  std::vector<double> overall(words);
  for (std::size_t word = 0; word < words; ++word) {
    for (std::size_t topic = 0; topic < 67; ++topic)
      overall[word] += summaries[topic].share * phi.row(word)[topic];
  }
  for (const std::size_t topic : {0, 63, 66}) {
    for (unsigned step = 0; step <= TopicLexicon::lambda_steps; ++step) {
      const auto relevance = [&](std::size_t word) {
        return std::log(phi.row(word)[topic]) - (1 - step / 100.0) * std::log(overall[word]);
      };
      std::vector<double> all, held;
      for (std::size_t word = 0; word < words; ++word) all.push_back(relevance(word));
      for (const auto& use : lexicon.topics[topic]) held.push_back(relevance(lexicon.words[use.word].index));
      std::ranges::partial_sort(all, all.begin() + TopicLexicon::ranks, std::greater());
      std::ranges::sort(held, std::greater());
      for (std::size_t rank = 0; rank < TopicLexicon::ranks; ++rank)
        CHECK(all[rank] - held.at(rank) < 1e-6);  // The lexicon ranks floats.
    }
  }
}

}  // namespace
}  // namespace equirun
