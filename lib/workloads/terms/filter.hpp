#pragma once

#include <equirun/post_query.hpp>

#include "lib/workloads/terms/index_data.hpp"
#include "lib/workloads/terms/post_set.hpp"

namespace equirun::terms {

/// Throws InputError, saying that `what` needs them, unless the index has times.
void require_times(const IndexData& data, std::string_view what);

/// Those of `posts` that pass. Throws InputError if the index lacks what the filter asks about, and appends a
/// line to `warnings` for each value that no post has.
PostSet apply_filter(const IndexData& data, const PostFilter& filter, PostSet posts, unsigned threads,
                     std::vector<std::string>& warnings);

}  // namespace equirun::terms
