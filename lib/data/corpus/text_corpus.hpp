#pragma once

#include <equirun/corpus.hpp>
#include <equirun/read_corpus.hpp>
#include <string>

#include "lib/data/corpus/budget.hpp"
#include "lib/data/corpus/source.hpp"

namespace equirun::corpus {

/// Tokenizes each record into a document, and keeps the terms that pass the options' filters, in byte order.
Corpus read_text_corpus(const TextSource& source, const std::string& path, const ReadOptions& options,
                        const Budget& budget, io::Warnings& warnings);

}  // namespace equirun::corpus
