#pragma once

#include <equirun/read_corpus.hpp>
#include <string>

#include "lib/data/corpus/budget.hpp"
#include "lib/data/corpus/source.hpp"

namespace equirun::corpus {

/// Counts each image's pixels as words for colours and places, and keeps the words that pass the options' limits, in byte order.
Corpus read_image_corpus(const ImageSource& source, const std::string& path, const ReadOptions& options,
                         const Budget& budget, io::Warnings& warnings);

}  // namespace equirun::corpus
