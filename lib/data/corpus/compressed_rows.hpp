// Counts from a sparse matrix in memory, as SciPy holds one.
#pragma once

#include <equirun/read_corpus.hpp>
#include <variant>

namespace equirun::corpus {

/// Fills an empty corpus that has its vocabulary_size. Returns false unless the offsets rise, the words are in range and
/// the counts are whole. `name` is for messages.
bool take_compressed_rows(const CompressedRows& rows, Corpus& corpus, std::string_view name,
                          unsigned threads);

}  // namespace equirun::corpus
