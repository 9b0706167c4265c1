// Builds a corpus's compressed rows.
#pragma once

#include <cstdint>
#include <equirun/corpus.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "lib/data/corpus/budget.hpp"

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

inline constexpr std::uint32_t dropped_word = UINT32_MAX;

/// Sorts each row by word, adds up repeated words and drops zero counts. Any `new_ids` first replace the words;
/// they may hold dropped_word. Throws InputError naming `file` if a sum overflows.
void tidy_rows(Corpus& corpus, std::string_view file, unsigned threads,
               std::span<const std::uint32_t> new_ids = {});

/// Moves the pairs into rows, given each one's document. Sets the offsets up to the last document that has a
/// pair. In memory it works in place; on disk it needs room for a copy.
void group_by_document(Corpus& corpus, HostArray<std::uint32_t> documents, const Budget& budget);

/// Copies a sparse matrix, as SciPy holds one, into an empty corpus that has its vocabulary_size. Returns false unless
/// the offsets rise, the words are in range and the counts are whole. `name` is for messages.
bool take_compressed_rows(const CompressedRows& rows, Corpus& corpus, std::string_view name,
                          unsigned threads);

}  // namespace equirun::corpus
