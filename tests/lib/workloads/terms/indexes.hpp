#pragma once

#include <equirun/hot_terms.hpp>

#include "tests/support/files.hpp"

namespace equirun::test {

/// The mapping outlives the file.
inline TermIndex index_of(std::string_view posts, IndexOptions options = {},
                          std::string_view dictionary = {}) {
  const TempDir folder;
  if (options.reading.text_column.empty()) options.reading.format = "lines";
  if (!dictionary.empty()) options.dictionary = folder.write("names", dictionary);
  build_term_index(folder.write("posts", posts), folder.path("index"), options);
  return TermIndex(folder.path("index"));
}

}  // namespace equirun::test
