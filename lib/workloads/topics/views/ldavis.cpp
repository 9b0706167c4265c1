#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <numeric>

#include "lib/base/parallel.hpp"
#include "lib/base/require.hpp"
#include "lib/data/store/output_file.hpp"
#include "lib/workloads/topics/column_totals.hpp"
#include "lib/workloads/topics/views/views.hpp"

namespace equirun {

namespace {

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

void write_ldavis(const TopicModel& model, const Corpus& corpus, const Matrix& doc_topic,
                  const std::string& path, unsigned threads) {
  const Matrix& table = model.word_topic;
  const std::size_t words = table.rows();
  const std::size_t documents = corpus.documents();
  require(doc_topic.rows() == documents && corpus.vocabulary_size == words,
          "write_ldavis: the corpus has {} documents and {} words, and the fit {} and {}", documents,
          corpus.vocabulary_size, doc_topic.rows(), words);
  const std::vector<double> totals = topics::column_totals(table);
  std::vector<std::uint64_t> frequency(words);

  const auto topic_row = [&](std::string& text, std::size_t topic) {
    append_shares(text, &table.row(0)[topic], words, table.columns(), totals[topic]);
  };
  const auto document_row = [&](std::string& text, std::size_t document) {
    const std::span<const float> row = doc_topic.row(document);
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
