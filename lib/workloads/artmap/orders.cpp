#include "lib/workloads/artmap/orders.hpp"

#include <algorithm>
#include <numeric>

#include "lib/compute/shuffle.hpp"

namespace equirun::artmap {

namespace {

constexpr u64 folds_stream = u64{1} << 63;

Matrix select_from(const Matrix& matrix, const Rows& rows) {
  Matrix selected(matrix.rows() == 0 ? 0 : rows.size(), matrix.columns());
  for (std::size_t index = 0; index < selected.rows(); ++index) {
    std::ranges::copy(matrix.row(rows[index]), selected.row(index).begin());
  }
  return selected;
}

}  // namespace

Rows first_rows(std::size_t count) {
  Rows rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

std::vector<Rows> member_orders(const ArtmapModel& model, const Rows& rows) {
  const ArtmapOptions& options = model.options;
  const u64 stream = model.rows * ArtmapOptions::member_limit;
  Rows order = options.shuffle ? shuffled(rows, options.seed, stream) : rows;
  std::vector<Rows> orders(options.members);
  if (options.ensemble_by == EnsembleBy::chunks) {
    // Round-robin, since contiguous chunks of a table sorted by class would give each member one class.
    for (std::size_t step = 0; step < order.size(); ++step) {
      orders[(model.rows + step) % options.members].push_back(order[step]);
    }
  } else {
    orders[0] = std::move(order);
    for (u32 member = 1; member < options.members; ++member) {
      orders[member] = shuffled(rows, options.seed, stream + member);
    }
  }
  return orders;
}

std::vector<Split> stratified_folds(const Examples& examples, const Rows& rows, u32 folds, u64 seed) {
  Rows places = shuffled(first_rows(rows.size()), seed, folds_stream + rows.size());
  std::ranges::stable_sort(places, {}, [&](u32 place) {
    const u32 row = rows[place];
    return examples.classes.empty() ? double{examples.targets.row(row)[0]} : examples.classes[row];
  });
  std::vector<u32> fold_of(rows.size());
  for (u32 rank = 0; rank < places.size(); ++rank) fold_of[places[rank]] = rank % folds;

  std::vector<Split> splits(folds);
  for (u32 fold = 0; fold < folds; ++fold) {
    for (std::size_t place = 0; place < rows.size(); ++place) {
      (fold_of[place] == fold ? splits[fold].held_out : splits[fold].training).push_back(rows[place]);
    }
  }
  return splits;
}

Examples select_rows(const Examples& examples, const Rows& rows) {
  Examples selected{select_from(examples.features, rows), {}, select_from(examples.targets, rows)};
  if (!examples.classes.empty()) {
    for (const u32 row : rows) selected.classes.push_back(examples.classes[row]);
  }
  return selected;
}

}  // namespace equirun::artmap
