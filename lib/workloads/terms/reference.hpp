#pragma once

#include "lib/workloads/terms/index_data.hpp"
#include "lib/workloads/terms/post_set.hpp"
#include "lib/workloads/terms/query.hpp"

namespace equirun::terms {

/// What match() returns, found by reading every post and not from the postings.
PostSet reference_match(const IndexData& data, const Query& query, const PostSet& posts);

}  // namespace equirun::terms
