#pragma once

#include <cstdint>
#include <vector>

#include "kernels_cl/terms/token.cl"
#include "lib/data/io/time_column.hpp"
#include "lib/data/store/spill.hpp"
#include "lib/data/text/lexicon.hpp"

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
  /// A word id below this is the collection's. The others count on from it through `new_words`.
  std::uint32_t known_words = 0;
  text::Lexicon new_words;
  std::vector<std::size_t> new_tokens;  ///< The places of those others.

  store::Rows<char> texts;
  store::Rows<char> ids;
  std::vector<io::TimeReadings> times;
  io::OrderEvidence date_order;
  std::vector<Column> columns;
  store::SpillArea::Copies copies;  ///< Of these arrays into a draft.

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

}  // namespace equirun::terms
