#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <shared_mutex>
#include <string_view>
#include <vector>

#include "kernels_cl/terms/token.cl"
#include "lib/data/io/records.hpp"
#include "lib/data/io/time_column.hpp"
#include "lib/data/store/spill.hpp"
#include "lib/data/text/dictionary.hpp"
#include "lib/data/text/lexicon.hpp"
#include "lib/workloads/terms/index/files.hpp"

namespace equirun::terms {

constexpr std::uint32_t with_word(std::uint32_t token, std::uint32_t word) {
  return (token & (~TOKEN_BIN_MASK | TOKEN_REPEAT)) | word << 1;
}

/// Consecutive posts as the index stores them, except that the ids of words and values are provisional.
struct Batch {
  struct Column {
    text::Lexicon values;
    std::vector<std::uint32_t> codes;
  };

  store::Rows<std::uint32_t> tokens;
  /// A word id below this is the vocabulary's. A higher one is this plus an id of `new_words`.
  std::uint32_t known_words = 0;
  text::Lexicon new_words;
  std::vector<std::size_t> new_tokens;  ///< The positions of the tokens that hold new words.

  store::Rows<char> texts;
  store::Rows<char> ids;
  std::vector<io::TimeReadings> times;
  io::OrderEvidence date_order;
  std::vector<Column> columns;
  store::SpillArea::Copies copies;  ///< Pending copies of these arrays into the draft.

  [[nodiscard]] std::size_t size() const { return texts.size(); }

  void reset(std::size_t column_count, std::uint32_t words) {
    tokens.clear();
    known_words = words;
    new_words.clear();
    new_tokens.clear();
    texts.clear();
    ids.clear();
    times.clear();
    columns.resize(column_count);
    for (Column& column : columns) {
      column.values.clear();
      column.codes.clear();
    }
  }
};

/// The words so far, numbered by first appearance. All threads look words up while one adds others,
/// so there is one copy of them, and a thread waits only when the table grows.
class Vocabulary {
 public:
  /// A shared lock, which keeps the table from being reallocated.
  struct Reader {
    std::shared_lock<std::shared_mutex> lock;
    const text::Lexicon& words;
    std::uint32_t size;  ///< When the reader was made. Later words may be found too.
  };

  [[nodiscard]] Reader read() const { return {std::shared_lock(growing_), words_, published_}; }

  // The rest is for one thread at a time.

  /// Gives the id of each word of `more`.
  void add(const text::Lexicon& more, std::vector<std::uint32_t>& ids) {
    if (!words_.has_room(more.extent())) {
      const std::scoped_lock lock(growing_);
      words_.make_room(more.extent());
    }
    ids.resize(more.size());
    for (std::uint32_t word = 0; word < more.size(); ++word) ids[word] = words_.intern(more[word]);
    published_ = words_.size();
  }

  [[nodiscard]] text::Lexicon& words() { return words_; }
  [[nodiscard]] const text::Lexicon& words() const { return words_; }

 private:
  text::Lexicon words_;
  std::atomic<std::uint32_t> published_{0};
  mutable std::shared_mutex growing_;
};

/// The settings and tables that all analysing threads share.
struct Analysis {
  const Settings& settings;
  const text::Dictionary& dictionary;
  const Vocabulary& vocabulary;
  io::Warnings& warnings;
};

/// Turns records into posts. It keeps its buffers between calls, so give each thread its own.
class Analyzer {
 public:
  /// A record has its text, then any id, the kept columns, and any time. Throws InputError.
  void analyze(const io::RecordBatch& records, const Analysis& analysis, Batch& batch);

 private:
  void split(std::string_view text, const text::Dictionary& dictionary);
  void add_tokens(const Vocabulary::Reader& known, Batch& batch);

  text::Tokenizer tokenizer_;
  std::vector<text::Dictionary::Match> names_;
  std::size_t size_ = 0;  ///< The post's tokens. The next two arrays are at least this long.
  std::vector<std::string_view> words_;
  std::vector<std::uint32_t> flags_;
  /// A hash set of the words that the post has counted. An entry is the post's number and the word's id,
  /// so the next post finds the set empty.
  std::vector<std::uint64_t> counted_;
  std::uint64_t posts_ = 0;
};

}  // namespace equirun::terms
