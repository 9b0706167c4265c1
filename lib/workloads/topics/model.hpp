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

/// Sets the coherence of a model that was trained on `corpus`, perhaps from an `earlier` one. Returns how many topics
/// are neither empty nor copies.
std::size_t assess(TopicModel& model, const Corpus& corpus, const TopicModel* earlier, unsigned threads);

}  // namespace equirun::topics
