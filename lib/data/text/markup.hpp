#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace equirun::text {

/// A stretch of the text that became one character.
struct Replacement {
  std::size_t start = 0;
  std::size_t end = 0;
  std::size_t stripped_end = 0;  ///< Of that character, in the result.
};

/// Replaces URLs, known HTML and BBCode tags and terminal colour codes by spaces, and decodes entities.
/// Returns `text` itself if it has none of these, and otherwise a view of `buffer`.
std::string_view strip_markup(std::string_view text, std::string& buffer,
                              std::vector<Replacement>* replaced = nullptr);

}  // namespace equirun::text
