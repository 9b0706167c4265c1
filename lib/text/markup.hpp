#pragma once

#include <string>
#include <string_view>

namespace equirun::text {

/// Replaces URLs, known HTML and BBCode tags and terminal colour codes by spaces, and decodes entities.
/// Returns `text` itself if it has none of these, and otherwise a view of `buffer`.
std::string_view strip_markup(std::string_view text, std::string& buffer);

}  // namespace equirun::text
