#pragma once

#include <equirun/artmap_tables.hpp>

#include "lib/report/page.hpp"

namespace equirun::artmap {

std::span<const EmbeddedFile> page_files();

/// What `show` prints of a stored file. `top` has no effect.
Summary describe_file(const std::string& path, std::size_t top);

/// The passes that scored any rows, each with its name for people. The last says most.
using NamedScores = std::vector<std::pair<std::string, const ArtmapScore*>>;
NamedScores scores_of(const ArtmapFit& fit, const ArtmapTest* test);

/// `accuracy` and `log_loss`, or `rmse`, each after `prefix`.
report::Json score_fields(const ArtmapScore& score, const TableSchema& schema,
                          const std::string& prefix = "");

/// Where each class stands in the schema's class_order().
std::vector<std::size_t> class_places(const TableSchema& schema);

/// What `describe` makes its summary of.
report::Writer write_fit(const ArtmapFit& fit, const ArtmapTest* test);

}  // namespace equirun::artmap
