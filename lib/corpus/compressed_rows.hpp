// Counts from a sparse matrix in memory, as SciPy holds one.
#pragma once

#include <equirun/corpus.hpp>
#include <variant>

namespace equirun::corpus {

template <class... Types>
using SpanOfAny = std::variant<std::span<const Types>...>;

/// Nothing in them is trusted. A row's words may come in any order, and more than once.
struct CompressedRows {
  SpanOfAny<std::int32_t, std::int64_t> offsets;
  SpanOfAny<std::int32_t, std::int64_t> words;
  SpanOfAny<std::int32_t, std::int64_t, float, double> counts;
};

/// Fills an empty corpus that has its vocabulary_size. Returns false unless the offsets rise, the words are in range and
/// the counts are whole. `name` is for messages.
bool take_compressed_rows(const CompressedRows& rows, Corpus& corpus, std::string_view name,
                          unsigned threads);

}  // namespace equirun::corpus
