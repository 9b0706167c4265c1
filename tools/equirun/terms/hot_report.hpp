// Hot terms as the command and the server show them.
#pragma once

#include <equirun/hot_terms.hpp>

#include "tools/equirun/cli/console.hpp"

namespace equirun::cli {

/// `id`, `text`, and where the index has them, `time` and `columns`.
Json post_json(const TermIndex& index, std::uint64_t post);

using PostJson = Json (*)(const TermIndex&, std::uint64_t post);

/// Adds the first cluster's fields; with several, also `clusters` and `links`.
void add_clusters(Json& object, const TermIndex& index, std::span<const HotTerms> clusters, TermRank rank,
                  PostJson example = post_json);

/// Without `all_examples`, each term shows a snippet of its first post.
void print_clusters(const TermIndex& index, std::span<const HotTerms> clusters, TermRank rank,
                    bool all_examples);

}  // namespace equirun::cli
