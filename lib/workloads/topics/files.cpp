#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <equirun/topics.hpp>
#include <equirun/version.hpp>
#include <nlohmann/json.hpp>
#include <numeric>

#include "lib/base/diagnostics.hpp"
#include "lib/base/parallel.hpp"
#include "lib/base/require.hpp"
#include "lib/data/image/image.hpp"
#include "lib/data/store/formats.hpp"
#include "lib/data/store/output_file.hpp"
#include "lib/data/store/tensor_file.hpp"
#include "lib/report/csv.hpp"
#include "lib/workloads/topics/model.hpp"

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

template <class Number>
void append_number(std::string& text, Number number) {
  std::array<char, 24> digits{};
  text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}

/// `count` weights, `stride` apart, as a list of their shares of `total`.
void append_shares(std::string& text, const float* weights, std::size_t count, std::size_t stride,
                   double total) {
  for (std::size_t index = 0; index < count; ++index) {
    text += index == 0 ? '[' : ',';
    append_number(text, static_cast<float>(weights[index * stride] / total));
  }
  text += ']';
}

struct JsonList {
  std::string_view name;
  std::size_t size;
  std::size_t numbers_per_item;
  std::function<void(std::string& text, std::size_t item)> append;
  /// Called in order, on one thread, for each range of items that has been written.
  std::function<void(std::size_t first, std::size_t end)> written = [](std::size_t, std::size_t) {};
};

void stream_list(store::OutputFile& file, const JsonList& list, unsigned threads) {
  const std::size_t per_piece = (std::size_t{1} << 16) / list.numbers_per_item + 1;
  const std::size_t per_round = per_piece * 2 * thread_count(threads);
  file.write(fmt::format("\"{}\":[", list.name));
  for (std::size_t first = 0; first < list.size; first += per_round) {
    const std::size_t end = std::min(first + per_round, list.size);
    std::vector<std::string> pieces(divide_up(end - first, per_piece));
    parallel_for(pieces.size(), threads, [&](std::size_t piece, unsigned /*worker*/) {
      std::string text;
      const std::size_t start = first + piece * per_piece;
      for (std::size_t item = start; item < std::min(start + per_piece, end); ++item) {
        if (item > 0) text += ',';
        list.append(text, item);
      }
      pieces[piece] = std::move(text);
    });
    for (const std::string& piece : pieces) file.write(piece);
    list.written(first, end);
  }
  file.write("]");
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
  if (model.filter.images) set.metadata["jpeg_decoder"] = io::jpeg_library_version();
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
      report::rows_of(normalize_columns(model.word_topic)), threads);
}

void write_doc_topics(const Corpus& corpus, const DocumentTopics& doc_topic, const std::string& path,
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
  const report::NumberRows weights{
      doc_topic.rows(), doc_topic.columns(),
      [&](std::size_t row, std::vector<float>& room) { return doc_topic.row(row, room); },
      [&](std::size_t first, std::size_t count) { doc_topic.release(first, count); }};
  report::write_csv(path, with_topic_names(header, doc_topic.columns()), labels, weights, threads, true);
}

void write_ldavis(const TopicModel& model, const Corpus& corpus, const DocumentTopics& doc_topic,
                  const std::string& path, unsigned threads) {
  const Matrix& table = model.word_topic;
  const std::size_t words = table.rows();
  const std::size_t documents = corpus.documents();
  require(doc_topic.rows() == documents && corpus.vocabulary_size == words,
          "write_ldavis: the corpus has {} documents and {} words, and the fit {} and {}", documents,
          corpus.vocabulary_size, doc_topic.rows(), words);
  const std::vector<double> totals = topics::column_totals(table, threads);
  std::vector<std::uint64_t> frequency(words);

  const auto topic_row = [&](std::string& text, std::size_t topic) {
    append_shares(text, &table.row(0)[topic], words, table.columns(), totals[topic]);
  };
  const auto document_row = [&](std::string& text, std::size_t document) {
    std::vector<float> room;
    const std::span<const float> row = doc_topic.row(document, room);
    append_shares(text, row.data(), row.size(), 1, std::accumulate(row.begin(), row.end(), 0.0));
  };
  const auto release_rows = [&](std::size_t first, std::size_t end) {
    doc_topic.release(first, end - first);
  };
  const auto length = [&](std::string& text, std::size_t document) {
    std::uint64_t tokens = 0;
    for (const Pair pair : corpus.document(document)) tokens += pair.count;
    append_number(text, tokens);
  };
  const auto tally = [&](std::size_t first, std::size_t end) {
    for (std::size_t index = corpus.offsets[first]; index < corpus.offsets[end]; ++index)
      frequency[corpus.pairs[index].word] += corpus.pairs[index].count;
    corpus.release(first, end);
  };
  const auto name = [&](std::string& text, std::size_t word) {
    text +=
        nlohmann::json(model.word_name(word)).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  };
  const auto tallied = [&](std::string& text, std::size_t word) { append_number(text, frequency[word]); };

  store::OutputFile file(path);
  std::string_view separator = "{";
  for (const JsonList& list :
       {JsonList{"topic_term_dists", model.topics(), words, topic_row},
        JsonList{"doc_topic_dists", documents, model.topics(), document_row, release_rows},
        JsonList{"doc_lengths", documents, corpus.pairs.size() / documents + 1, length, tally},
        JsonList{"vocab", words, 1, name}, JsonList{"term_frequency", words, 1, tallied}}) {
    file.write(std::exchange(separator, ",\n"));
    stream_list(file, list, threads);
  }
  file.write("}\n");
  file.commit();
}

}  // namespace equirun
