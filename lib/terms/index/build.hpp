#pragma once

#include <equirun/term_index.hpp>
#include <optional>

#include "lib/terms/index/posts_input.hpp"

namespace equirun::terms {

/// update_term_index, or without an old index build_term_index, for posts that may be in memory.
IndexSummary index_posts(const std::optional<std::string>& old_index_path, const PostsOrigin& posts,
                         const std::string& index_path, const IndexOptions& options);

}  // namespace equirun::terms
