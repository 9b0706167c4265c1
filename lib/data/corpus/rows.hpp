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

inline constexpr std::uint32_t dropped_word = UINT32_MAX;

/// Sorts each row by word, adds up repeated words and drops zero counts. Any `new_ids` first replace the words;
/// they may hold dropped_word. Throws InputError naming `file` if a sum overflows.
void tidy_rows(Corpus& corpus, std::string_view file, unsigned threads,
               std::span<const std::uint32_t> new_ids = {});

}  // namespace equirun::corpus
