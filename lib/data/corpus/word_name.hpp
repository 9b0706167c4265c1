#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace equirun::corpus {

/// A word without a name goes by its id in the file that it came from.
inline std::string word_name(const std::vector<std::string>& words, std::uint32_t first_word_id,
                             std::size_t word) {
  return words.empty() || words[word].empty() ? std::to_string(word + first_word_id) : words[word];
}

}  // namespace equirun::corpus
