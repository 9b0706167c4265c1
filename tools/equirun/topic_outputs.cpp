#include "tools/equirun/topic_outputs.hpp"

#include <fmt/core.h>

namespace equirun::cli {

void TopicOutputs::declare(const Flags& flags) {
  Flags output = flags.section("Output");
  output.text("-o,--output", "MODEL", "Save the model", model_path);
  output.text("--doc-topics", "F.csv", "Write P(topic | document)", doc_topics_path);
  output.text("--topic-words", "F.csv", "Write P(word | topic)", topic_words_path);
  output.number("--top", fmt::format("Words to show for each topic (default: {})", top), top);
}

std::vector<std::string> TopicOutputs::paths() const {
  return {model_path, doc_topics_path, topic_words_path};
}

void TopicOutputs::write(const TopicFit& fit, const Corpus& corpus, unsigned threads) const {
  if (!model_path.empty()) save_topic_model(fit.model, model_path);
  if (!doc_topics_path.empty()) write_doc_topics(corpus, fit.doc_topic, doc_topics_path, threads);
  if (!topic_words_path.empty()) write_topic_words(fit.model, topic_words_path, threads);
}

}  // namespace equirun::cli
