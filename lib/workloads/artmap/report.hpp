#pragma once

#include <equirun/artmap_tables.hpp>

#include "lib/report/page.hpp"

namespace equirun::artmap {

std::span<const EmbeddedFile> page_files();

/// What `show` prints of a stored file. `top` has no effect.
Summary describe_file(const std::string& path, std::size_t top);

/// The scores that cover any rows, with their display names. The last is the most informative.
using NamedScores = std::vector<std::pair<std::string, const ArtmapScore*>>;
NamedScores scores_of(const ArtmapFit& fit, const ArtmapTest* test);

/// The JSON fields `accuracy` and `log_loss`, or `rmse`, with `prefix` before each name.
report::Json score_fields(const ArtmapScore& score, const TableSchema& schema,
                          const std::string& prefix = "");

/// Where each class stands in the schema's class_order().
std::vector<std::size_t> class_places(const TableSchema& schema);

/// The text and the JSON of a fit, shared by `describe` and the page.
report::Writer write_fit(const ArtmapFit& fit, const ArtmapTest* test);

}  // namespace equirun::artmap
