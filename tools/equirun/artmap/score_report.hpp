#pragma once

#include "lib/report/confusion.hpp"
#include "tools/equirun/artmap/history.hpp"

namespace equirun::cli {

void print_scores(const std::vector<const Scored*>& scores, const TableSchema& schema);
/// With many classes, only the commonest mistakes.
void print_confusion(const Scored& scored, const TableSchema& schema);

/// `accuracy` and `log_loss`, or `rmse`, each after `prefix`.
void add_score(Json& object, const std::string& prefix, const ArtmapScore& score, const TableSchema& schema);
/// In the schema's class_order().
Confusion confusion_of(const ArtmapScore& score, const TableSchema& schema);

}  // namespace equirun::cli
