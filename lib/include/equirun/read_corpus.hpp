#pragma once

#include <cstdint>
#include <equirun/corpus.hpp>
#include <equirun/host_context.hpp>
#include <equirun/options.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

/// The limits on document frequency for raw text, when none are given. A small corpus has no word to spare.
constexpr std::uint32_t default_min_df(std::uint64_t documents) {
  return documents < 100 ? 1 : documents < 1000 ? 2 : 5;
}
constexpr double default_max_df(std::uint64_t documents) {
  return documents < 100 ? 1.0 : 0.7;
}

/// The least normalised pointwise mutual information of a phrase's two parts: 0 is chance, and 1 never apart.
inline constexpr double default_phrase_threshold = 0.5;

/// A model's vocabulary, for reading more documents in its terms.
struct KnownWords {
  std::uint32_t vocabulary_size = 0;
  /// As in Corpus.
  std::vector<std::string> words;
  std::uint32_t first_word_id = 0;
  WordFilter filter;
  /// New words that pass the filter follow the known ones. Otherwise all are dropped.
  /// ReadOptions' min_df, max_df and extra_stop_words then apply to the new words.
  bool grow = false;

  /// For reading many small inputs: indexes the words, which must not change afterwards. Unless it may grow, a corpus then
  /// has no copy of their names.
  void make_index();
  struct Index;
  std::shared_ptr<const Index> index;
};

/// Whatever is unset is detected or takes its default.
struct ReadOptions {
  std::string format = "auto";  ///< auto, lines, csv, tsv, xlsx, jsonl, uci, ldac, mm, text or images.
  std::string encoding = "auto";
  std::string delimiter;  ///< One character, or "tab".
  std::optional<bool> header;

  std::string text_column;  ///< A name, or a number from 1; so are the other columns.
  std::string id_column;
  std::vector<std::string> keep_columns;
  std::vector<std::string> exclude;  ///< Globs of files to leave out of a folder.

  std::string vocab;  ///< For counts: a file with one word a line.

  // For raw text. Counts are taken as they are, so with those a setting that would drop words is an error.
  std::string stop_words = "auto";  ///< auto, none, or a file.
  std::string extra_stop_words;
  std::optional<std::uint32_t> min_df;
  std::optional<double> max_df;
  std::string stem;      ///< A Snowball language, such as "english".
  bool phrases = false;  ///< Joins words that go together, as in "prime_minister".
  std::optional<double> phrase_threshold;

  /// The corpus then starts with these words, at the same indices, and text is treated as their filter says.
  std::optional<KnownWords> known;
  bool keep_previews = false;  ///< Fills Corpus::previews.
  /// In bytes. Pairs go to disk once they take more than this, or than a quarter of the context's memory.
  std::optional<std::uint64_t> pair_memory;
  Warn warn;  ///< In place of the context's. Warnings come once reading has succeeded.
  /// With `known` words that do not grow, documents that have none of them are no error.
  bool allow_empty = false;
};

OptionList options_of(ReadOptions& options);

/// Reads a file, a folder, or standard input for "-". Throws InputError naming the file, line and value.
Corpus read_corpus(const std::string& path, const ReadOptions& options = {}, const HostContext& context = {});

/// The same for texts in UTF-8, each of which is a document.
Corpus corpus_from_texts(std::span<const std::string> texts, const ReadOptions& options = {},
                         const HostContext& context = {});

/// A sparse matrix with a row for each document, as SciPy holds one. A row's words may come in any order, and more than once.
struct CompressedRows {
  template <class... Types>
  using SpanOfAny = std::variant<std::span<const Types>...>;

  SpanOfAny<std::int32_t, std::int64_t> offsets;
  SpanOfAny<std::int32_t, std::int64_t> words;
  SpanOfAny<std::int32_t, std::int64_t, float, double> counts;
  std::uint64_t columns = 0;
  std::vector<std::string> names;  ///< One for each column, or none.
};

/// The same for counts. Gives nothing unless the offsets rise, the words are in range and the counts are whole.
std::optional<Corpus> corpus_from_counts(const CompressedRows& rows, const ReadOptions& options = {},
                                         const HostContext& context = {});

}  // namespace equirun
#pragma GCC visibility pop
