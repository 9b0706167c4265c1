#pragma once

#include <equirun/artmap_model.hpp>

#include "tools/equirun/console.hpp"

namespace equirun::cli {

void print_artmap(const StoredArtmap& stored);
void add_artmap(Json& object, const StoredArtmap& stored);
/// Rows and categories by class.
void print_classes(const StoredArtmap& stored);

}  // namespace equirun::cli
