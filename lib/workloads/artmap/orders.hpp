// Which rows each member and each fold learns, and in what order. The seed is the only source of randomness.
#pragma once

#include "lib/workloads/artmap/engine.hpp"

namespace equirun::artmap {

Rows first_rows(std::size_t count);

/// For each member of a model that is now to learn `rows`.
std::vector<Rows> member_orders(const ArtmapModel& model, const Rows& rows);

struct Split {
  Rows training;
  Rows held_out;
};

/// Deals `rows` into folds that are alike in their classes, or in their first target. Each keeps their order.
std::vector<Split> stratified_folds(const Examples& examples, const Rows& rows, u32 folds, u64 seed);

Examples select_rows(const Examples& examples, const Rows& rows);

}  // namespace equirun::artmap
