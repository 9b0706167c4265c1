#pragma once

#include <equirun/artmap_model.hpp>

#include "tools/equirun/cli/console.hpp"

namespace equirun::cli {

/// The classes as people list them.
std::vector<std::string> listed_classes(const TableSchema& schema);
/// Where each class stands in that list.
std::vector<std::size_t> class_places(const TableSchema& schema);

void print_artmap(const StoredArtmap& stored);
void add_artmap(Json& object, const StoredArtmap& stored);
/// Rows and categories by class.
void print_classes(const StoredArtmap& stored);

}  // namespace equirun::cli
