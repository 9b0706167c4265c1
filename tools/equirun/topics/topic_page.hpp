#pragma once

#include <equirun/topics.hpp>
#include <string>

namespace equirun::cli {

/// Writes the HTML report of a fit of `corpus`. The page is named after `corpus_path`, unless that is empty.
void write_topic_page(const TopicFit& fit, const Corpus& corpus, const std::string& corpus_path,
                      const std::string& path, unsigned threads);

}  // namespace equirun::cli
