#include <algorithm>
#include <equirun/topic_model.hpp>
#include <mutex>
#include <numeric>

#include "lib/base/parallel.hpp"

namespace equirun {

namespace {

/// Calls task(row, room) for every row, in parallel.
template <class Task>
void for_each_row(const DocumentTopics& table, unsigned threads, const Task& task) {
  const std::size_t run = divide_up(1 << 18, std::max<std::size_t>(table.columns(), 1));
  parallel_for(divide_up(table.rows(), run), threads, [&](std::size_t index, unsigned /*worker*/) {
    std::vector<float> room;
    for (std::size_t row = index * run; row < std::min((index + 1) * run, table.rows()); ++row)
      task(row, table.row(row, room));
  });
}

void normalize(std::span<const float> weights, std::span<float> shares) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::ranges::transform(weights, shares.begin(),
                         [&](float weight) { return static_cast<float>(weight / total); });
}

}  // namespace

struct DocumentTopics::State {
  Matrix dense;
  std::optional<ActiveSets> sets;
  std::once_flag expanded;
};

DocumentTopics::DocumentTopics(Matrix weights) : state_(std::make_shared<State>()) {
  state_->dense = std::move(weights);
}

DocumentTopics::DocumentTopics(ActiveSets sets) : state_(std::make_shared<State>()) {
  state_->sets = std::move(sets);
}

std::size_t DocumentTopics::rows() const {
  return state_->sets ? state_->sets->spreads.size() : state_->dense.rows();
}

std::size_t DocumentTopics::columns() const {
  return state_->sets ? state_->sets->alpha.size() : state_->dense.columns();
}

const DocumentTopics::ActiveSets* DocumentTopics::active_sets() const {
  return state_->sets ? &*state_->sets : nullptr;
}

std::span<const float> DocumentTopics::row(std::size_t index, std::vector<float>& room) const {
  if (!state_->sets) return state_->dense.row(index);
  const auto& [alpha, offsets, topics, counts, spreads] = *state_->sets;
  room.resize(alpha.size());
  std::ranges::transform(alpha, room.begin(), [spread = spreads[index]](double prior) {
    return static_cast<float>(prior * spread);
  });
  for (std::size_t slot = offsets[index]; slot < offsets[index + 1]; ++slot)
    room[topics[slot]] = static_cast<float>(alpha[topics[slot]] + counts[slot]);
  return room;
}

void DocumentTopics::release(std::size_t first_row, std::size_t count) const {
  if (!state_->sets) return state_->dense.release(first_row, count);
  const ActiveSets& sets = *state_->sets;
  const std::size_t first = sets.offsets[first_row];
  sets.topics.release(first, sets.offsets[first_row + count] - first);
  sets.counts.release(first, sets.offsets[first_row + count] - first);
}

DocumentTopics::operator const Matrix&() const {
  if (!state_->sets) return state_->dense;
  std::call_once(state_->expanded, [&] {
    state_->dense = Matrix(rows(), columns());
    for_each_row(*this, 0, [&](std::size_t row, std::span<const float> weights) {
      std::ranges::copy(weights, state_->dense.row(row).begin());
    });
  });
  return state_->dense;
}

Matrix normalize_rows(Matrix weights) {
  for (std::size_t row = 0; row < weights.rows(); ++row) normalize(weights.row(row), weights.row(row));
  return weights;
}

Matrix normalize_rows(const DocumentTopics& doc_topic, unsigned threads) {
  Matrix shares(doc_topic.rows(), doc_topic.columns());
  for_each_row(doc_topic, threads,
               [&](std::size_t row, std::span<const float> weights) { normalize(weights, shares.row(row)); });
  return shares;
}

}  // namespace equirun
