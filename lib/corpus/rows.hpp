#pragma once

#include <cstdint>
#include <equirun/corpus.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace equirun::corpus {

/// Documents that one thread has parsed, on their way into a corpus.
struct Rows {
  std::vector<Pair> pairs;
  std::vector<std::size_t> ends;  ///< In `pairs`, one for each document.

  void clear();
  void end_row() { ends.push_back(pairs.size()); }
  /// Throws InputError naming `file` if that makes too many documents.
  void append_to(Corpus& corpus, std::string_view file) const;
};

/// Moves the pairs into rows, given each one's document. Sets the offsets up to the last document that has a
/// pair. It works in place, since the pairs may fill most of the memory.
void group_by_document(Corpus& corpus, std::vector<std::uint32_t> documents, unsigned threads);

/// Sorts each row by word, adds up repeated words and drops zero counts.
/// Throws InputError naming `file` if a sum overflows.
void tidy_rows(Corpus& corpus, std::string_view file, unsigned threads);

}  // namespace equirun::corpus
