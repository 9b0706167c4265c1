#pragma once

#include <equirun/read_corpus.hpp>

#include "lib/data/io/text_file.hpp"

namespace equirun::corpus {

enum class Format { lines, delimited, json_lines, uci, ldac, matrix_market };

/// The format that the options name, or else the one that the start of the file shows.
Format choose_format(io::TextFile& file, const ReadOptions& options);

}  // namespace equirun::corpus
