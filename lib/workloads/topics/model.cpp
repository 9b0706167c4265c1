#include <algorithm>
#include <cmath>
#include <equirun/topic_model.hpp>
#include <numeric>
#include "lib/base/require.hpp"
#include "lib/data/corpus/word_name.hpp"
#include "lib/workloads/topics/column_totals.hpp"

namespace equirun {

std::string_view workload_name(TopicMethod method) {
  return method == TopicMethod::plsa_sparse || method == TopicMethod::plsa_dense ? "plsa" : "lda";
}

std::string_view method_name(TopicMethod method) {
  constexpr std::array<std::string_view, topic_methods.size()> names{"stream", "cvb", "cvb0", "sparse",
                                                                     "dense"};
  return names.at(static_cast<std::size_t>(method));
}

std::string TopicModel::word_name(std::size_t word) const {
  return corpus::word_name(words, first_word_id, word);
}

void TopicModel::validate() const {
  const auto positive = [](double value) { return value > 0 && std::isfinite(value); };
  require(!word_topic.values().empty() && (words.empty() || words.size() == word_topic.rows()),
          "the model's vocabulary and its table differ in size");
  require(alpha.size() == topics() && (coherence.empty() || coherence.size() == topics()),
          "the model's alpha or coherence is not of {} topics", topics());
  require(std::ranges::all_of(word_topic.values(), positive) && std::ranges::all_of(alpha, positive) &&
              positive(beta),
          "a weight or a prior of the model is not a positive number");
}

KnownWords known_words(const TopicModel& model, bool grow) {
  return {static_cast<std::uint32_t>(model.word_topic.rows()), model.words, model.first_word_id, model.filter,
          grow};
}

std::vector<std::vector<std::uint32_t>> top_words(const TopicModel& model, std::size_t top) {
  using Candidate = std::pair<float, std::uint32_t>;  // The weight is negated, so that the best sorts first.
  const Matrix& table = model.word_topic;
  std::vector<std::vector<Candidate>> heaps(model.topics());
  for (std::uint32_t word = 0; word < table.rows() && top > 0; ++word) {
    for (std::size_t topic = 0; topic < heaps.size(); ++topic) {
      std::vector<Candidate>& heap = heaps[topic];
      const Candidate candidate{-table.row(word)[topic], word};
      if (heap.size() == top) {
        if (candidate > heap.front()) continue;
        std::pop_heap(heap.begin(), heap.end());
        heap.pop_back();
      }
      heap.push_back(candidate);
      std::push_heap(heap.begin(), heap.end());
    }
  }

  std::vector<std::vector<std::uint32_t>> best(heaps.size());
  for (std::size_t topic = 0; topic < heaps.size(); ++topic) {
    std::sort_heap(heaps[topic].begin(), heaps[topic].end());
    for (const Candidate& candidate : heaps[topic]) best[topic].push_back(candidate.second);
  }
  return best;
}

std::vector<TopicSummary> summarize(const TopicModel& model, std::size_t top) {
  const Matrix& table = model.word_topic;
  const std::vector<std::vector<std::uint32_t>> best = top_words(model, std::max(top, diversity_words));
  const auto first = [&](std::size_t topic, std::size_t count) {
    return std::span(best[topic]).first(std::min(count, table.rows()));
  };
  std::vector<std::uint32_t> topics_with(table.rows());
  for (std::size_t topic = 0; topic < best.size(); ++topic) {
    for (const std::uint32_t word : first(topic, diversity_words)) ++topics_with[word];
  }

  const std::vector<double> totals = topics::column_totals(table);
  const double prior = static_cast<float>(model.beta) * static_cast<double>(table.rows());
  const auto tokens_of = [&](double total) { return std::max(total - prior, 0.0); };
  const double tokens = std::accumulate(totals.begin(), totals.end(), 0.0,
                                        [&](double sum, double total) { return sum + tokens_of(total); });
  std::vector<TopicSummary> summaries(model.topics());
  for (std::size_t topic = 0; topic < summaries.size(); ++topic) {
    summaries[topic].share = tokens > 0 ? tokens_of(totals[topic]) / tokens : 0;
    for (const std::uint32_t word : first(topic, top)) {
      summaries[topic].words.push_back(model.word_name(word));
      summaries[topic].probabilities.push_back(static_cast<float>(table.row(word)[topic] / totals[topic]));
    }
    if (!model.coherence.empty()) summaries[topic].coherence = model.coherence[topic];
    const auto likeliest = first(topic, diversity_words);
    const auto own =
        std::ranges::count_if(likeliest, [&](std::uint32_t word) { return topics_with[word] == 1; });
    summaries[topic].diversity = static_cast<double>(own) / static_cast<double>(likeliest.size());
  }
  return summaries;
}

TopicQuality mean_quality(const std::vector<TopicSummary>& topics) {
  const auto count = static_cast<double>(topics.size());
  TopicQuality mean;
  for (const TopicSummary& topic : topics) {
    if (topic.coherence) mean.coherence = mean.coherence.value_or(0) + *topic.coherence / count;
    mean.diversity += topic.diversity / count;
  }
  return mean;
}

Matrix normalize_columns(Matrix weights) {
  const std::vector<double> totals = topics::column_totals(weights);
  for (std::size_t index = 0; index < weights.rows(); ++index) {
    const std::span<float> row = weights.row(index);
    std::transform(row.begin(), row.end(), totals.begin(), row.begin(),
                   [](float weight, double total) { return static_cast<float>(weight / total); });
  }
  return weights;
}

Matrix normalize_rows(Matrix weights) {
  for (std::size_t index = 0; index < weights.rows(); ++index) {
    const std::span<float> row = weights.row(index);
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (float& weight : row) weight = static_cast<float>(weight / total);
  }
  return weights;
}

}  // namespace equirun
