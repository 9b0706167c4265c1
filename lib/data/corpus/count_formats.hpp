#pragma once

#include <equirun/corpus.hpp>
#include <optional>
#include <string>
#include <vector>

#include "lib/data/corpus/budget.hpp"
#include "lib/data/io/text_file.hpp"

namespace equirun::corpus {

/// The names of a count file's words.
struct WordList {
  std::string path;
  std::vector<std::string> words;
};

/// One word a line. A blank line between words leaves that id without a name.
WordList read_word_list(io::TextFile file);

Corpus read_uci(io::TextFile& file, std::optional<WordList> names, const Budget& budget);
Corpus read_matrix_market(io::TextFile& file, std::optional<WordList> names, const Budget& budget);
Corpus read_ldac(io::TextFile& file, std::optional<WordList> names, const Budget& budget);

}  // namespace equirun::corpus
