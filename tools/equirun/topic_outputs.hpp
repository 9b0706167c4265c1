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
  /// Throws InputError if a file that was asked for cannot be made from this corpus. Call it before training.
  void check(const Corpus& corpus) const;
  /// A new model comes first, as it took the longest to make. An updated one comes last, so that an update that
  /// fails can be run again without adding its documents twice.
  void write(const TopicFit& fit, const Corpus& corpus, unsigned threads, bool is_update) const;

  std::size_t top = default_top_words;
  std::string model_path;
  std::string doc_topics_path;
  std::string topic_words_path;
  std::string report_path;
  std::string ldavis_path;
  std::string images_path;
  std::string corpus_path;  ///< Not an output: the report is named after it.
};

}  // namespace equirun::cli
