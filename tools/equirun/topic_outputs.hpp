#pragma once

#include <equirun/topics.hpp>
#include <string>
#include <vector>

#include "tools/equirun/flags.hpp"
#include "tools/equirun/topic_report.hpp"

namespace equirun::cli {

/// The files that training a topic model can write.
struct TopicOutputs {
  void declare(const Flags& flags);
  /// Unset paths are empty.
  [[nodiscard]] std::vector<std::string> paths() const;
  void write(const TopicFit& fit, const Corpus& corpus, unsigned threads) const;

  std::size_t top = default_top_words;
  std::string model_path;
  std::string doc_topics_path;
  std::string topic_words_path;
  std::string report_path;
};

}  // namespace equirun::cli
