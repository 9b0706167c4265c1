#include "tools/equirun/topic_outputs.hpp"

#include <fmt/core.h>

#include "lib/support/require.hpp"
#include "lib/topics/views/views.hpp"
#include "tools/equirun/topics/topic_page.hpp"

namespace equirun::cli {

void TopicOutputs::declare(const Flags& flags) {
  Flags output = flags.section("Output");
  output.text("-o,--output", "MODEL", "Save the model", model_path);
  output.text("--doc-topics", "F.csv", "Write P(topic | document)", doc_topics_path);
  output.text("--topic-words", "F.csv", "Write P(word | topic)", topic_words_path);
  output.text("--report", "F.html", "Write a page for exploring the topics", report_path);
  output.text("--ldavis", "F.json", "Write the arguments of pyLDAvis.prepare", ldavis_path);
  output.text("--topic-images", "F.png", "Draw each topic of a folder of images", images_path);
  output.number("--top", fmt::format("Words to show for each topic (default: {})", top), top);
}

std::vector<std::string> TopicOutputs::paths() const {
  return {model_path, doc_topics_path, topic_words_path, report_path, ldavis_path, images_path};
}

void TopicOutputs::check(const Corpus& corpus) const {
  require(images_path.empty() || are_image_words(corpus.words),
          "--topic-images needs a folder of images, and this corpus is of words");
}

void TopicOutputs::write(const TopicFit& fit, const Corpus& corpus, unsigned threads, bool is_update) const {
  check(corpus);
  if (!model_path.empty() && !is_update) save_topic_model(fit.model, model_path);
  if (!doc_topics_path.empty()) write_doc_topics(corpus, fit.doc_topic, doc_topics_path, threads);
  if (!topic_words_path.empty()) write_topic_words(fit.model, topic_words_path, threads);
  if (!report_path.empty()) write_topic_page(fit, corpus, corpus_path, report_path, threads);
  if (!ldavis_path.empty()) write_ldavis(fit.model, corpus, fit.doc_topic, ldavis_path, threads);
  if (!images_path.empty()) write_topic_images(fit.model, images_path);
  if (is_update) save_topic_model(fit.model, model_path);
}

}  // namespace equirun::cli
