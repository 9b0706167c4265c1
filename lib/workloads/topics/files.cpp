#include <equirun/topics.hpp>
#include <equirun/version.hpp>

#include "lib/base/diagnostics.hpp"
#include "lib/data/store/formats.hpp"
#include "lib/data/store/tensor_file.hpp"
#include "lib/report/csv.hpp"

namespace equirun {

namespace {

constexpr store::FileFormat model_format{store::topic_model_name, 2};

/// Calls visit(key, number) for each number in the metadata, so that saving and loading cannot drift apart.
template <class Model, class Visit>
void for_each_number(Model& model, const Visit& visit) {
  visit("beta", model.beta);
  visit("first_word_id", model.first_word_id);
  visit("min_df", model.filter.min_df);
  visit("max_df", model.filter.max_df);
  visit("documents", model.training.documents);
  visit("pairs", model.training.pairs);
  visit("tokens", model.training.tokens);
  visit("seed", model.training.seed);
  visit("iterations", model.training.iterations);
  visit("holdout", model.training.holdout);
  visit("training_perplexity", model.training.training_perplexity);
}

TopicMethod read_method(const store::TensorFile& file) {
  for (const TopicMethod method : topic_methods) {
    if (file.text("workload") == workload_name(method) && file.text("method") == method_name(method))
      return method;
  }
  file.reject_damaged(fmt::format("this equirun knows no method {}", io::excerpt(file.text("method"))));
}

std::vector<std::string> with_topic_names(std::vector<std::string> header, std::size_t topics) {
  for (std::size_t topic = 0; topic < topics; ++topic) header.push_back(fmt::format("topic_{}", topic));
  return header;
}

}  // namespace

void save_topic_model(const TopicModel& model, const std::string& path) {
  model.validate();
  store::TensorSet set;
  set.metadata = {{"equirun_version", std::string(version())},
                  {"workload", std::string(workload_name(model.method))},
                  {"method", std::string(method_name(model.method))},
                  {"digest", model.training.digest},
                  {"precision", model.double_precision ? "double" : "single"},
                  {"updates", std::to_string(model.training.updates)},
                  {"stemmer", model.filter.stemmer},
                  {"input", model.filter.images ? "images" : "words"}};
  for_each_number(model,
                  [&](const char* key, auto number) { set.metadata[key] = fmt::format("{}", number); });
  if (model.training.perplexity) set.metadata["perplexity"] = fmt::format("{}", *model.training.perplexity);

  const Matrix& table = model.word_topic;
  set.tensors["word_topic"] = {"F32", {table.rows(), table.columns()}, std::as_bytes(table.values())};
  const std::map<std::string, std::string> lists{
      {"vocabulary", store::join_lines(model.words)},
      {"stop_words", store::join_lines(model.filter.stop_words)},
      {"phrases", store::join_lines(model.filter.phrases)},
      {"common_words", store::join_lines(model.filter.common_words)}};
  for (const auto& [name, text] : lists)
    set.tensors[name] = {"U8", {text.size()}, std::as_bytes(std::span(text))};
  set.tensors["alpha"] = {"F64", {model.alpha.size()}, std::as_bytes(std::span(model.alpha))};
  set.tensors["coherence"] = {"F64", {model.coherence.size()}, std::as_bytes(std::span(model.coherence))};
  store::write_tensors(path, model_format, set);
}

TopicModel load_topic_model(const std::string& path) {
  const store::TensorFile file(path, model_format);
  TopicModel model;
  model.method = read_method(file);
  model.training.digest = file.text("digest");
  for_each_number(model, [&](const char* key, auto& number) { file.read_number(key, number); });
  if (file.has("perplexity")) file.read_number("perplexity", model.training.perplexity.emplace());
  model.words = file.lines("vocabulary");
  model.filter.stop_words = file.lines("stop_words");

  model.word_topic = file.matrix("word_topic");
  if (file.text("format_version") == "1") {
    double alpha = 0;
    file.read_number("alpha", alpha);
    model.alpha.assign(model.topics(), alpha);
  } else {
    model.double_precision = file.text("precision") == "double";
    file.read_number("updates", model.training.updates);
    model.filter.stemmer = file.text("stemmer");
    model.filter.images = file.text("input") == "images";
    model.filter.phrases = file.lines("phrases");
    model.filter.common_words = file.lines("common_words");
    model.alpha = file.elements<double>("alpha", "F64", 1);
    model.coherence = file.elements<double>("coherence", "F64", 1);
  }
  try {
    model.validate();
  } catch (const InputError& error) {
    file.reject_damaged(error.what());
  }
  return model;
}

void write_topic_words(const TopicModel& model, const std::string& path, unsigned threads) {
  report::write_csv(
      path, with_topic_names({"word"}, model.topics()),
      [&](std::size_t word) { return std::vector{model.word_name(word)}; },
      normalize_columns(model.word_topic), threads);
}

void write_doc_topics(const Corpus& corpus, const Matrix& doc_topic, const std::string& path,
                      unsigned threads) {
  require(doc_topic.rows() == corpus.documents(), "write_doc_topics: {} rows for {} documents",
          doc_topic.rows(), corpus.documents());
  std::vector<std::string> header{"document"};
  for (const Column& column : corpus.kept_columns) header.push_back(column.name);
  const auto labels = [&](std::size_t document) {
    std::vector<std::string> cells{corpus.document_name(document)};
    for (const Column& column : corpus.kept_columns) cells.push_back(column.values.at(document));
    return cells;
  };
  report::write_csv(path, with_topic_names(header, doc_topic.columns()), labels, doc_topic, threads, true);
}

}  // namespace equirun
