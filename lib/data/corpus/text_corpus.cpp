// From raw text to word counts.
#include <algorithm>
#include <iterator>
#include <mutex>
#include <set>
#include <utility>

#include "lib/base/ascii.hpp"
#include "lib/base/utf8.hpp"
#include "lib/data/corpus/phrases.hpp"
#include "lib/data/corpus/rows.hpp"
#include "lib/data/corpus/source.hpp"
#include "lib/data/corpus/vocabulary.hpp"
#include "lib/data/io/pipeline.hpp"
#include "lib/data/text/lexicon.hpp"
#include "lib/data/text/stemmer.hpp"
#include "lib/data/text/stop_words.hpp"
#include "lib/data/text/tokenizer.hpp"

namespace equirun::corpus {
namespace {

/// The first 240 characters of UTF-8 text, and an ellipsis if there are more. A run of white space or control
/// characters becomes one space, or nothing at either end.
std::string preview(std::string_view text) {
  constexpr std::size_t max_characters = 240;
  std::string result;
  std::size_t characters = 0;
  for (bool gap = false; !text.empty();) {
    const io::Character next = io::first_character(text);
    const utf8proc_category_t category = next.valid() ? utf8proc_category(next.code) : UTF8PROC_CATEGORY_CC;
    if (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CC) {
      gap = !result.empty();
    } else {
      characters += gap ? 2 : 1;
      if (characters > max_characters) return result + "…";
      if (gap) result += ' ';
      result += text.substr(0, next.size);
      gap = false;
    }
    text.remove_prefix(next.size);
  }
  return result;
}

/// The terms of all the threads. Their ids depend on timing, and no result depends on their ids.
struct SharedTerms {
  text::Lexicon lexicon;
  std::mutex mutex;
  std::string_view path;
};

/// Numbers terms for one thread, so that threads share nothing until they merge. The stop words have the lowest ids.
class LocalTerms {
 public:
  explicit LocalTerms(const WordFilter& filter) {
    for (const std::string& word : filter.stop_words) words_.intern(word);
    stop_words_ = words_.size();
    shared_ids_.resize(stop_words_);
    if (!filter.stemmer.empty()) stemmer_.emplace(filter.stemmer);
  }

  std::uint32_t intern(std::string_view word) { return words_.intern(word); }
  [[nodiscard]] bool is_stop_word(std::uint32_t id) const { return id < stop_words_; }
  [[nodiscard]] std::uint32_t stop_words() const { return stop_words_; }
  [[nodiscard]] std::size_t size() const { return words_.size(); }

  /// Replaces each id by that of the first word with the same stem, if there is a stemmer.
  void conflate(std::span<std::uint32_t> ids) {
    if (!stemmer_) return;
    for (auto id = static_cast<std::uint32_t>(stop_words_ + stem_of_.size()); id < words_.size(); ++id) {
      stem_of_.push_back(stems_.intern(stemmer_->stem(words_[id])));
      first_with_stem_.resize(stems_.size(), id);
    }
    for (std::uint32_t& id : ids) {
      if (!is_stop_word(id)) id = first_with_stem_[stem_of_[id - stop_words_]];
    }
  }

  /// Adds the new terms to `shared`, and gives each local id's id there.
  std::span<const std::uint32_t> share(SharedTerms& terms) {
    const std::scoped_lock lock(terms.mutex);
    text::Lexicon& shared = terms.lexicon;
    for (auto id = static_cast<std::uint32_t>(shared_ids_.size()); id < words_.size(); ++id)
      shared_ids_.push_back(shared.intern(stemmer_ ? stems_[stem_of_[id - stop_words_]] : words_[id]));
    if (shared.size() > Corpus::max_words)
      io::reject_at({terms.path}, "has more distinct words than the limit of {}", Corpus::max_words);
    return shared_ids_;
  }

 private:
  text::Lexicon words_;
  text::Lexicon stems_;
  std::uint32_t stop_words_;
  std::optional<text::Stemmer> stemmer_;
  std::vector<std::uint32_t> stem_of_;  ///< From the first word that is no stop word.
  std::vector<std::uint32_t> first_with_stem_;
  std::vector<std::uint32_t> shared_ids_;
};

/// Counts the terms of documents.
class RowCounter {
 public:
  Rows rows;

  /// `ids` are below `terms`, and are overwritten. Those below `skipped` do not count.
  void add_row(std::span<std::uint32_t> ids, std::size_t terms, std::uint32_t skipped = 0) {
    counts_.resize(terms);
    // Whether a term is new to the document is too hard to predict for a branch.
    std::size_t distinct = 0;
    for (const std::uint32_t id : ids) {
      ids[distinct] = id;
      distinct += std::size_t{counts_[id]++ == 0} & std::size_t{id >= skipped};
    }
    for (const std::uint32_t id : ids.first(distinct))
      rows.pairs.push_back({id, std::exchange(counts_[id], 0)});
    rows.end_row();
  }

 private:
  std::vector<std::uint32_t> counts_;  ///< By id; zero between documents, but for the skipped.
};

class TextWorker {
 public:
  io::RecordBatch records;
  std::vector<std::string> previews;

  void count_terms(const WordFilter& filter, SharedTerms& shared) {
    LocalTerms& terms = terms_ ? *terms_ : terms_.emplace(filter);
    counter_.rows.clear();
    for (std::size_t record = 0; record < records.size(); ++record) {
      ids_.clear();
      for (const text::Word& word : tokenizer_.split(records[record][0])) {
        if (word.is_term) ids_.push_back(terms.intern(word.text));
      }
      terms.conflate(ids_);
      counter_.add_row(ids_, terms.size(), terms.stop_words());
    }
    const std::span<const std::uint32_t> shared_ids = terms.share(shared);
    for (Pair& pair : counter_.rows.pairs) pair.word = shared_ids[pair.word];
  }

  void merge_counts(Corpus& corpus, std::string_view path) const { counter_.rows.append_to(corpus, path); }

  /// Keeps the order of the terms, for phrases.
  void list_terms(const WordFilter& filter, SharedTerms& shared) {
    LocalTerms& terms = terms_ ? *terms_ : terms_.emplace(filter);
    ids_.clear();
    tokens_.clear();
    token_ends_.clear();
    for (std::size_t record = 0; record < records.size(); ++record) {
      const text::Word* left = nullptr;
      for (const text::Word& word : tokenizer_.split(records[record][0])) {
        const std::uint32_t id = word.is_term ? terms.intern(word.text) : 0;
        const bool counts = word.is_term && !terms.is_stop_word(id);
        if (counts) {
          ids_.push_back(id);
          tokens_.push_back({.attached = left != nullptr && may_join(*left, word)});
        }
        left = counts ? &word : nullptr;
      }
      token_ends_.push_back(tokens_.size());
    }
    terms.conflate(ids_);
    const std::span<const std::uint32_t> shared_ids = terms.share(shared);
    for (std::size_t index = 0; index < ids_.size(); ++index)
      tokens_[index].term = shared_ids[ids_[index]] & INT32_MAX;
  }

  void merge_list(TokenRows& rows) const {
    for (const std::size_t end : token_ends_) rows.offsets.push_back(rows.tokens.size() + end);
    rows.tokens.append(tokens_.data(), tokens_.size());
  }

  void make_previews() {
    previews.clear();
    for (std::size_t record = 0; record < records.size(); ++record)
      previews.push_back(preview(records[record][0]));
  }

 private:
  std::optional<LocalTerms> terms_;
  text::Tokenizer tokenizer_;
  std::vector<std::uint32_t> ids_;
  RowCounter counter_;
  std::vector<Token> tokens_;
  std::vector<std::size_t> token_ends_;
};

void copy_labels(TextWorker& worker, bool named, Corpus& corpus) {
  for (std::size_t record = 0; record < worker.records.size(); ++record) {
    auto field = worker.records[record].begin() + 1;
    if (named) corpus.document_names.emplace_back(*field++);
    for (Column& column : corpus.kept_columns) column.values.emplace_back(*field++);
  }
  std::ranges::move(worker.previews, std::back_inserter(corpus.previews));
}

/// The model's filter, with the extra stop words added. Words that the model already has are kept.
WordFilter with_more_stop_words(const ReadOptions& options, io::Warnings& warnings) {
  const KnownWords& known = *options.known;
  const std::string& file = options.extra_stop_words;
  WordFilter filter = known.filter;
  std::set<std::string_view> taken(known.words.begin(), known.words.end());
  for (std::string_view phrase : known.filter.phrases) {
    while (!phrase.empty()) taken.insert(io::take_until(phrase, phrase_joint));
  }
  std::optional<text::Stemmer> stemmer;
  if (!filter.stemmer.empty()) stemmer.emplace(filter.stemmer);
  std::vector<std::string> kept;
  for (std::string& word : text::load_stop_words("none", file, warnings, options.encoding)) {
    if (std::ranges::binary_search(known.filter.stop_words, word)) continue;
    (taken.contains(stemmer ? stemmer->stem(word) : std::string_view(word)) ? kept : filter.stop_words)
        .push_back(std::move(word));
  }
  std::ranges::sort(filter.stop_words);
  if (!kept.empty()) {
    warnings.add({file}, "the model keeps the words that it has: " +
                             io::excerpt_list(kept.size(), 5, [&](std::size_t index) -> std::string_view {
                               return kept[index];
                             }));
  }
  return filter;
}

WordFilter text_filter(const ReadOptions& options, io::Warnings& warnings) {
  if (options.known) {
    return options.extra_stop_words.empty() ? options.known->filter : with_more_stop_words(options, warnings);
  }
  return {.stop_words =
              text::load_stop_words(options.stop_words, options.extra_stop_words, warnings, options.encoding),
          .stemmer = io::to_lower(options.stem)};
}

/// Gives the corpus its rows, with the filter's phrases joined. If the options ask for phrases, it first finds them.
void count_with_phrases(const TokenRows& rows, text::Lexicon& lexicon, Corpus& corpus,
                        const std::string& path, const ReadOptions& options, const Budget& budget) {
  PhraseSet phrases(lexicon);
  for (const std::string& name : corpus.filter.phrases) phrases.add(name);
  if (options.phrases) {
    corpus.filter.phrases = find_phrases(rows, options.phrase_threshold.value_or(default_phrase_threshold),
                                         frequency_limits(options, rows.offsets.size() - 1), budget, phrases);
  }
  struct Worker {
    std::size_t first = 0;
    std::size_t end = 0;
    std::vector<std::uint32_t> ids;
    RowCounter counter;
  };
  constexpr std::size_t batch = std::size_t{1} << 17;
  std::size_t taken = 0;
  io::run_pipeline<Worker>(
      rows.tokens.size() > batch ? budget.threads : 1,
      [&](Worker& worker) {
        if (taken + 1 == rows.offsets.size()) return false;
        worker.first = taken;
        worker.end = taken = std::min(window_end(rows.offsets, taken, batch), taken + batch);
        return true;
      },
      [&](Worker& worker) {
        worker.counter.rows.clear();
        for_each_row(std::span(rows.offsets).subspan(worker.first, worker.end - worker.first + 1),
                     rows.tokens, [&](std::size_t /*document*/, std::span<const Token> row) {
                       worker.ids.clear();
                       phrases.join(row, [&](Token token) { worker.ids.push_back(token.term); });
                       worker.counter.add_row(worker.ids, lexicon.size());
                     });
      },
      [&](const Worker& worker) { worker.counter.rows.append_to(corpus, path); });
}

}  // namespace

Corpus read_text_corpus(const TextSource& source, const std::string& path, const ReadOptions& options,
                        const Budget& budget, io::Warnings& warnings) {
  io::RecordReader& reader = *source.reader;
  const TextColumns& columns = source.columns;
  Corpus corpus{.pairs = budget.array<Pair>(), .filter = text_filter(options, warnings)};
  for (const std::size_t column : columns.kept) corpus.kept_columns.push_back({reader.columns()[column]});
  const WordFilter& filter = corpus.filter;

  const bool in_order = options.phrases || !filter.phrases.empty();
  TokenRows tokens{.tokens = budget.array<Token>()};
  SharedTerms shared{.path = path};
  text::Lexicon& lexicon = shared.lexicon;
  io::BlankTexts blanks;
  io::run_pipeline<TextWorker>(
      budget.threads, [&](TextWorker& worker) { return reader.read(worker.records); },
      [&](TextWorker& worker) {
        reader.parse(worker.records);
        in_order ? worker.list_terms(filter, shared) : worker.count_terms(filter, shared);
        if (options.keep_previews) worker.make_previews();
      },
      [&](TextWorker& worker) {
        in_order ? worker.merge_list(tokens) : worker.merge_counts(corpus, path);
        copy_labels(worker, columns.id.has_value(), corpus);
        blanks.count(worker.records);
      });
  blanks.warn(reader, "documents", warnings);
  if (in_order) count_with_phrases(std::exchange(tokens, {}), lexicon, corpus, path, options, budget);
  if (options.phrases && filter.phrases.empty()) warnings.add({path}, OPTION("phrases") " found none");
  if (corpus.documents() == 0) io::reject_at({path}, "the corpus is empty: it has no text");
  if (corpus.pairs.empty()) {
    throw NoWords({path},
                  fmt::format("the corpus is empty: it has no word of two or more characters{}",
                              filter.stop_words.empty() ? ""
                              : options.known           ? " but stop words"
                                                        : " but stop words; try " OPTION("stop_words=none")),
                  corpus.documents());
  }

  std::vector<std::string_view> names(lexicon.size());
  for (std::uint32_t id = 0; id < names.size(); ++id) names[id] = lexicon[id];
  choose_vocabulary(corpus, names, frequency_limits(options, corpus.documents()), options.known, path,
                    budget.threads);
  return corpus;
}

}  // namespace equirun::corpus
