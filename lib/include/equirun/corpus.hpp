#pragma once

#include <cstddef>
#include <cstdint>
#include <equirun/host_array.hpp>
#include <span>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

/// A word and how often it occurs in one document.
struct Pair {
  std::uint32_t word;
  std::uint32_t count;

  friend bool operator==(const Pair&, const Pair&) = default;
};

/// An input column that is copied to per-document output.
struct Column {
  std::string name;
  std::vector<std::string> values;  ///< One for each document.
};

/// How raw text was reduced to a vocabulary.
struct WordFilter {
  std::vector<std::string> stop_words;  ///< Normalised, in byte order.
  std::uint32_t min_df = 1;             ///< Words in fewer documents were dropped.
  double max_df = 1.0;                  ///< Words in a larger share of the documents were dropped.
  std::string stemmer;                  ///< A Snowball language, or empty.
  std::vector<std::string> phrases;     ///< Runs of words that were joined into one.
  bool images = false;                  ///< The documents were images, and the words name colours and places.
  std::vector<std::string> common_words;  ///< Those that `max_df` dropped, in byte order.
};

/// What was dropped from a corpus because a model does not know it.
struct UnknownWords {
  std::uint64_t words = 0;
  std::uint64_t tokens = 0;
  std::vector<std::string> commonest;  ///< Up to ten.
};

/// Documents as bags of words, in compressed sparse rows (CSR).
struct Corpus {
  static constexpr std::uint64_t max_documents = 1'000'000'000;
  static constexpr std::uint64_t max_words = 100'000'000;
  static constexpr std::uint64_t max_tokens = std::uint64_t{1} << 40;

  /// Document d is pairs[offsets[d]] up to pairs[offsets[d + 1]]. It may be empty.
  std::vector<std::uint64_t> offsets{0};
  /// Within a document, words ascend strictly. Counts are positive.
  HostArray<Pair> pairs;
  std::uint32_t vocabulary_size = 0;

  /// One name for each word, or none: a word is then called by its index plus `first_word_id`.
  std::vector<std::string> words;
  std::uint32_t first_word_id = 0;
  /// One name for each document, or none: documents are then numbered from 1.
  std::vector<std::string> document_names;
  std::vector<Column> kept_columns;
  /// The start of each document's text, or none.
  std::vector<std::string> previews;
  WordFilter filter;
  UnknownWords unknown;

  [[nodiscard]] std::size_t documents() const { return offsets.size() - 1; }
  [[nodiscard]] std::span<const Pair> document(std::size_t index) const {
    return {pairs.data() + offsets[index], pairs.data() + offsets[index + 1]};
  }
  /// If the pairs lie on disk, takes those of some documents out of the process's memory until they are used again.
  void release(std::size_t first, std::size_t end) const {
    pairs.release(offsets[first], offsets[end] - offsets[first]);
  }
  [[nodiscard]] std::uint64_t tokens() const;
  [[nodiscard]] std::string word_name(std::uint32_t word) const;
  [[nodiscard]] std::string document_name(std::size_t index) const;

  /// Throws InputError if the rules above are broken, a limit is passed, or there is no token at all.
  void validate(unsigned threads = 1) const;
};

}  // namespace equirun
#pragma GCC visibility pop
