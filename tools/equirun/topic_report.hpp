#pragma once

#include <equirun/topic_model.hpp>

#include "tools/equirun/console.hpp"

namespace equirun::cli {

inline constexpr std::size_t default_top_words = 10;

void print_topics(const TopicModel& model, std::size_t top);
void add_topics(Json& object, const TopicModel& model, std::size_t top);

}  // namespace equirun::cli
