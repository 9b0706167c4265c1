// Topic models as tables for people, and as JSON.
#pragma once

#include <equirun/topics.hpp>

#include "tools/equirun/console.hpp"

namespace equirun::cli {

inline constexpr std::size_t default_top_words = 10;

void print_topics(const TopicModel& model, std::size_t top);
void add_topics(Json& object, const TopicModel& model, std::size_t top);

void print_inference(const TopicModel& model, const Corpus& corpus, const TopicInference& inference,
                     std::size_t top);
void add_inference(Json& object, const TopicModel& model, const Corpus& corpus,
                   const TopicInference& inference, std::size_t top);

/// Both do nothing if nothing was compared.
void print_candidates(const std::vector<TopicCandidate>& compared, std::size_t chosen);
void add_candidates(Json& object, const std::vector<TopicCandidate>& compared);

void print_unknown_words(const Corpus& corpus, std::string_view heading);
void add_unknown_words(Json& object, const Corpus& corpus);

/// Prints only what is out of the ordinary.
void print_topic_run(const TopicRun& run);
void add_topic_run(Json& object, const TopicRun& run);

}  // namespace equirun::cli
