#pragma once

#include <algorithm>
#include <equirun/topic_model.hpp>
#include <functional>
#include <vector>

namespace equirun::topics {

/// These add the rows in order, since the bits of inference depend on it.
std::vector<double> column_totals(const Matrix& table, unsigned threads = 0);
std::vector<double> column_totals(const DocumentTopics& table, unsigned threads = 0);

inline std::vector<double> reciprocals(std::vector<double> values) {
  for (double& value : values) value = 1 / value;
  return values;
}

/// The expected tokens in a weight of `word_topic`.
inline float without_prior(const TopicModel& model, float weight) {
  return std::max(weight - static_cast<float>(model.beta), 0.0F);
}

/// Each topic's likeliest words.
using TopWords = std::vector<std::vector<std::uint32_t>>;

std::vector<double> coherence_of(const TopWords& best, const Corpus& corpus, unsigned threads);

/// Counts the topics that hold a token or more, and do not copy an earlier one.
std::size_t count_distinct(const TopicModel& model, const TopWords& best, unsigned threads);

}  // namespace equirun::topics
