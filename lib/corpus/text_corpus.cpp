#include "lib/corpus/text_corpus.hpp"

#include <algorithm>
#include <utility>

#include "lib/corpus/rows.hpp"
#include "lib/io/pipeline.hpp"
#include "lib/text/lexicon.hpp"
#include "lib/text/stop_words.hpp"
#include "lib/text/tokenizer.hpp"

namespace equirun::corpus {
namespace {

constexpr std::uint32_t dropped = UINT32_MAX;

/// Every term so far. The stop words have the lowest ids.
struct Terms {
  text::Lexicon lexicon;
  std::uint32_t stop_words = 0;
  std::vector<std::uint32_t> document_frequency;
};

/// Counts terms under ids of its own, so that threads share nothing until they merge.
class Worker {
 public:
  io::RecordBatch records;

  void count_terms(const std::vector<std::string>& stop_words) {
    while (lexicon_.size() < stop_words.size()) lexicon_.intern(stop_words[lexicon_.size()]);
    rows_.clear();
    for (std::size_t record = 0; record < records.size(); ++record) {
      ids_.clear();
      for (const text::Word& word : tokenizer_.split(records[record][0])) {
        if (word.is_term) ids_.push_back(lexicon_.intern(word.text));
      }
      counts_.resize(lexicon_.size());
      // Whether a term is new to the document is too hard to predict for a branch.
      std::size_t distinct = 0;
      for (const std::uint32_t id : ids_) {
        ids_[distinct] = id;
        distinct += std::size_t{counts_[id]++ == 0} & std::size_t{id >= stop_words.size()};
      }
      for (const std::uint32_t id : std::span(ids_).first(distinct)) {
        rows_.pairs.push_back({id, std::exchange(counts_[id], 0)});
      }
      rows_.end_row();
    }
  }

  void merge(Terms& terms, Corpus& corpus, std::string_view path) {
    for (auto id = static_cast<std::uint32_t>(shared_ids_.size()); id < lexicon_.size(); ++id) {
      shared_ids_.push_back(terms.lexicon.intern(lexicon_[id]));
    }
    if (terms.lexicon.size() - terms.stop_words > Corpus::max_words) {
      io::reject_at({path}, "has more distinct words than the limit of {}", Corpus::max_words);
    }
    terms.document_frequency.resize(terms.lexicon.size());
    for (Pair& pair : rows_.pairs) {
      pair.word = shared_ids_[pair.word];
      ++terms.document_frequency[pair.word];
    }
    rows_.append_to(corpus, path);
  }

 private:
  text::Tokenizer tokenizer_;
  text::Lexicon lexicon_;
  std::vector<std::uint32_t> shared_ids_;
  std::vector<std::uint32_t> ids_;
  std::vector<std::uint32_t> counts_;  ///< By id; zero between documents, but for the stop words.
  Rows rows_;
};

void copy_labels(const io::RecordBatch& records, bool named, Corpus& corpus) {
  for (std::size_t record = 0; record < records.size(); ++record) {
    auto field = records[record].begin() + 1;
    if (named) corpus.document_names.emplace_back(*field++);
    for (Column& column : corpus.kept_columns) column.values.emplace_back(*field++);
  }
}

/// Sets the vocabulary to the terms within the filter's limits, and renumbers the pairs to match.
void choose_vocabulary(const Terms& terms, Corpus& corpus, std::string_view path, unsigned threads) {
  const WordFilter& filter = corpus.filter;
  std::vector<std::uint32_t> kept;
  std::size_t too_rare = 0;
  std::size_t too_common = 0;
  for (std::uint32_t id = terms.stop_words; id < terms.lexicon.size(); ++id) {
    const std::uint32_t documents = terms.document_frequency[id];
    if (documents < filter.min_df) {
      ++too_rare;
    } else if (documents / static_cast<double>(corpus.documents()) > filter.max_df) {
      ++too_common;
    } else {
      kept.push_back(id);
    }
  }
  if (kept.empty()) {
    io::reject_at({path},
                  "no word is left: --min-df {} drops {} and --max-df {} drops {}; try --min-df 1 --max-df 1",
                  filter.min_df, too_rare, filter.max_df, too_common);
  }
  std::sort(kept.begin(), kept.end(),
            [&](std::uint32_t a, std::uint32_t b) { return terms.lexicon[a] < terms.lexicon[b]; });

  std::vector<std::uint32_t> new_ids(terms.lexicon.size(), dropped);
  for (const std::uint32_t id : kept) {
    new_ids[id] = corpus.vocabulary_size++;
    corpus.words.emplace_back(terms.lexicon[id]);
  }
  for (Pair& pair : corpus.pairs) {
    pair.word = new_ids[pair.word];
    if (pair.word == dropped) pair.count = 0;
  }
  tidy_rows(corpus, path, threads);
}

}  // namespace

Corpus read_text_corpus(const TextSource& source, const std::string& path, const ReadOptions& options,
                        io::Warnings& warnings) {
  io::RecordReader& reader = *source.reader;
  const TextColumns& columns = source.columns;
  Corpus corpus;
  for (const std::size_t column : columns.kept) corpus.kept_columns.push_back({reader.columns()[column]});

  WordFilter& filter = corpus.filter;
  filter.stop_words = text::load_stop_words(options.stop_words, options.extra_stop_words, warnings);
  Terms terms;
  for (const std::string& word : filter.stop_words) terms.lexicon.intern(word);
  terms.stop_words = terms.lexicon.size();

  io::run_pipeline<Worker>(
      options.threads, [&](Worker& worker) { return reader.read(worker.records); },
      [&](Worker& worker) {
        reader.parse(worker.records);
        worker.count_terms(filter.stop_words);
      },
      [&](Worker& worker) {
        worker.merge(terms, corpus, path);
        copy_labels(worker.records, columns.id.has_value(), corpus);
      });
  if (corpus.documents() == 0) io::reject_at({path}, "the corpus is empty: it has no text");
  if (corpus.pairs.empty()) {
    io::reject_at({path}, "the corpus is empty: it has no word of two or more characters{}",
                  filter.stop_words.empty() ? "" : " but stop words; try --stop-words none");
  }

  filter.min_df = options.min_df.value_or(default_min_df(corpus.documents()));
  filter.max_df = options.max_df.value_or(default_max_df(corpus.documents()));
  choose_vocabulary(terms, corpus, path, options.threads);
  return corpus;
}

}  // namespace equirun::corpus
