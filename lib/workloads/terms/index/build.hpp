#pragma once

#include <equirun/term_index.hpp>
#include <optional>

#include "lib/workloads/terms/index/posts_input.hpp"

namespace equirun::terms {

/// update_term_index, or without an old index build_term_index, for posts that may be in memory.
IndexSummary index_posts(const std::optional<std::string>& old_index_path, const PostsOrigin& posts,
                         const std::string& index_path, const IndexOptions& options,
                         const HostContext& context);

}  // namespace equirun::terms
