#pragma once

#include <algorithm>
#include <equirun/topic_model.hpp>

namespace equirun::topics {

/// The expected tokens in a weight of `word_topic`.
inline float without_prior(const TopicModel& model, float weight) {
  return std::max(weight - static_cast<float>(model.beta), 0.0F);
}

}  // namespace equirun::topics
