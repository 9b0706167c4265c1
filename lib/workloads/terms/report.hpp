#pragma once

#include <equirun/hot_terms.hpp>

#include "lib/report/page.hpp"
#include "lib/report/writer.hpp"

namespace equirun::terms {

std::span<const EmbeddedFile> page_files();

/// What `show` prints of a stored file. An index has no use for `top`.
Summary describe_file(const std::string& path, std::size_t top);

/// `id`, `text`, and where the index has them, `time` and `columns`.
report::Json post_json(const TermIndex& index, std::uint64_t post);

using PostJson = report::Json (*)(const TermIndex&, std::uint64_t post);

/// Adds the first cluster's fields; with several, also `clusters` and `links`. `example` writes each post.
void add_clusters(report::Json& object, const TermIndex& index, std::span<const HotTerms> clusters,
                  PostJson example);

}  // namespace equirun::terms
