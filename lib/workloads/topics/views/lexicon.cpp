#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

#include "lib/base/parallel.hpp"
#include "lib/workloads/topics/model.hpp"
#include "lib/workloads/topics/views/views.hpp"

namespace equirun {

namespace {

using Uses = std::vector<TopicLexicon::Use>;
using Words = std::vector<TopicLexicon::Word>;

/// Every word that has tokens, likeliest first, without its spread.
Words words_in_use(const TopicModel& model, const std::vector<double>& totals, unsigned threads) {
  const Matrix& table = model.word_topic;
  const double prior = static_cast<float>(model.beta) * static_cast<double>(table.rows());
  std::vector<double> tokens(totals.size());
  std::ranges::transform(totals, tokens.begin(), [&](double total) { return std::max(total - prior, 0.0); });
  const double all_tokens = std::accumulate(tokens.begin(), tokens.end(), 0.0);

  Words words(table.rows());
  parallel_for_each(words.size(), threads, [&](std::size_t index) {
    double probability = 0;
    double count = 0;
    for (std::size_t topic = 0; topic < totals.size(); ++topic) {
      probability += table.row(index)[topic] / totals[topic] * tokens[topic];
      count += topics::without_prior(model, table.row(index)[topic]);
    }
    words[index] = {static_cast<std::uint32_t>(index), static_cast<float>(probability / all_tokens), count};
  });
  std::erase_if(words, [](const TopicLexicon::Word& word) { return word.count < 0.01; });
  std::ranges::stable_sort(words, std::greater(), &TopicLexicon::Word::probability);
  return words;
}

/// A likelier word with at least the same lift, P(word | topic) / P(word), is more relevant at every lambda.
/// So, going from likely words to rare ones, only a word whose lift is among the greatest so far can ever rank.
void find_candidates(const TopicModel& model, const std::vector<double>& totals, const Words& words,
                     std::size_t first_topic, std::span<Uses> candidates) {
  std::vector<std::priority_queue<double, std::vector<double>, std::greater<>>> lifts(candidates.size());
  for (std::uint32_t word = 0; word < words.size(); ++word) {
    const std::span<const float> weights = model.word_topic.row(words[word].index).subspan(first_topic);
    for (std::size_t slot = 0; slot < candidates.size(); ++slot) {
      const auto probability = static_cast<float>(weights[slot] / totals[first_topic + slot]);
      const double lift = double{probability} / words[word].probability;
      if (lifts[slot].size() == TopicLexicon::ranks) {
        if (lift <= lifts[slot].top()) continue;
        lifts[slot].pop();
      }
      lifts[slot].push(lift);
      candidates[slot].push_back({word, probability, topics::without_prior(model, weights[slot])});
    }
  }
}

Uses ever_ranked(const Uses& candidates, const Words& words) {
  if (candidates.size() <= TopicLexicon::ranks) return candidates;
  std::vector<std::pair<double, double>> logs;
  for (const TopicLexicon::Use& use : candidates)
    logs.emplace_back(std::log(double{use.probability}), std::log(double{words[use.word].probability}));

  std::vector<bool> ranked(candidates.size());
  std::vector<std::pair<double, std::size_t>> order(candidates.size());  // By negated relevance.
  for (unsigned step = 0; step <= TopicLexicon::lambda_steps; ++step) {
    const double lambda = static_cast<double>(step) / TopicLexicon::lambda_steps;
    for (std::size_t place = 0; place < order.size(); ++place)
      order[place] = {(1 - lambda) * logs[place].second - logs[place].first, place};
    std::ranges::nth_element(order, order.begin() + TopicLexicon::ranks);
    for (std::size_t rank = 0; rank < TopicLexicon::ranks; ++rank) ranked[order[rank].second] = true;
  }

  Uses uses;
  for (std::size_t place = 0; place < candidates.size(); ++place) {
    if (ranked[place]) uses.push_back(candidates[place]);
  }
  return uses;
}

void drop_unneeded_words(TopicLexicon& lexicon) {
  std::vector<bool> needed(lexicon.words.size());
  for (const Uses& uses : lexicon.topics) {
    for (const TopicLexicon::Use& use : uses) needed[use.word] = true;
  }
  Words kept;
  std::vector<std::uint32_t> moved_to(needed.size());
  for (std::size_t word = 0; word < needed.size(); ++word) {
    moved_to[word] = static_cast<std::uint32_t>(kept.size());
    if (needed[word] || word < TopicLexicon::commonest) kept.push_back(lexicon.words[word]);
  }
  for (Uses& uses : lexicon.topics) {
    for (TopicLexicon::Use& use : uses) use.word = moved_to[use.word];
  }
  lexicon.words = std::move(kept);
}

std::vector<TopicLexicon::Part> spread_of(const TopicModel& model, const TopicLexicon::Word& word) {
  const std::span<const float> weights = model.word_topic.row(word.index);
  std::vector<std::pair<float, std::uint32_t>> order(weights.size());
  for (std::uint32_t topic = 0; topic < order.size(); ++topic) order[topic] = {-weights[topic], topic};
  const std::span largest = std::span(order).first(std::min(order.size(), TopicLexicon::max_spread));
  std::ranges::partial_sort(order, order.begin() + std::ssize(largest));

  std::vector<TopicLexicon::Part> spread;
  double covered = 0;
  for (const auto& [negated, topic] : largest) {
    spread.push_back({topic, topics::without_prior(model, -negated) / word.count});
    covered += spread.back().share;
    if (covered >= 0.99) break;
  }
  return spread;
}

}  // namespace

TopicLexicon topic_lexicon(const TopicModel& model, unsigned threads) {
  const std::vector<double> totals = topics::column_totals(model.word_topic);
  TopicLexicon lexicon{words_in_use(model, totals, threads), std::vector<Uses>(totals.size())};

  constexpr std::size_t band =
      64;  // Topics for each task. Rows are read out of order, so each read takes several cache lines.
  parallel_for(divide_up(totals.size(), band), threads, [&](std::size_t index, unsigned /*worker*/) {
    const std::size_t first = index * band;
    const std::span part = std::span(lexicon.topics).subspan(first, std::min(band, totals.size() - first));
    find_candidates(model, totals, lexicon.words, first, part);
    for (Uses& uses : part) uses = ever_ranked(uses, lexicon.words);
  });
  drop_unneeded_words(lexicon);
  parallel_for_each(lexicon.words.size(), threads, [&](std::size_t word) {
    lexicon.words[word].spread = spread_of(model, lexicon.words[word]);
  });
  return lexicon;
}

}  // namespace equirun
