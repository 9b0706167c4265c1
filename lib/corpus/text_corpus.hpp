#pragma once

#include <equirun/corpus.hpp>
#include <equirun/read_corpus.hpp>
#include <optional>
#include <string>
#include <vector>

#include "lib/io/records.hpp"

namespace equirun::corpus {

/// The part that each of a reader's columns plays.
struct TextColumns {
  std::size_t text = 0;
  std::optional<std::size_t> id;
  std::vector<std::size_t> kept;
};

/// Tokenizes each record into a document, and keeps the terms that pass the options' filters, in byte order.
Corpus read_text_corpus(io::RecordReader& reader, const TextColumns& columns, const std::string& path,
                        const ReadOptions& options, io::Warnings& warnings);

}  // namespace equirun::corpus
