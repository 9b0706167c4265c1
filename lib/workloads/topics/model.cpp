#include <algorithm>
#include <bit>
#include <cmath>
#include <equirun/topics.hpp>
#include <numeric>
#include <utility>

#include "lib/base/require.hpp"
#include "lib/data/corpus/word_name.hpp"
#include "lib/workloads/topics/model.hpp"

namespace equirun {

namespace {

std::span<const float> row_of(const Matrix& table, std::size_t row, std::vector<float>& /*room*/) {
  return table.row(row);
}

std::span<const float> row_of(const DocumentTopics& table, std::size_t row, std::vector<float>& room) {
  return table.row(row, room);
}

template <class Weights, class RowName>
std::optional<std::string> first_in(const Weights& a, const Weights& b, const RowName& row_name) {
  require(a.rows() == b.rows() && a.columns() == b.columns(),
          "cannot compare a table of {} x {} with one of {} x {}", a.rows(), a.columns(), b.rows(),
          b.columns());
  const auto bits = [](float value) { return std::bit_cast<std::uint32_t>(value); };
  std::vector<float> a_room;
  std::vector<float> b_room;
  for (std::size_t row = 0; row < a.rows(); ++row) {
    const std::span<const float> own = row_of(a, row, a_room);
    const auto [x, y] = std::ranges::mismatch(own, row_of(b, row, b_room), {}, bits, bits);
    if (x == own.end()) continue;
    return fmt::format("the weight of {} in topic {}: {} (0x{:08x}) against {} (0x{:08x})", row_name(row),
                       x - own.begin(), *x, bits(*x), *y, bits(*y));
  }
  return std::nullopt;
}

std::string document_at(std::size_t row) {
  return fmt::format("document {}", row + 1);
}

}  // namespace

std::string_view workload_name(TopicMethod method) {
  return method == TopicMethod::plsa_sparse || method == TopicMethod::plsa_dense ? "plsa" : "lda";
}

std::string_view method_name(TopicMethod method) {
  constexpr std::array<std::string_view, topic_methods.size()> names{"stream", "cvb", "cvb0", "sparse",
                                                                     "dense"};
  return names.at(static_cast<std::size_t>(method));
}

std::string TopicModel::word_name(std::size_t word) const {
  return corpus::word_name(words, first_word_id, word);
}

void TopicModel::validate() const {
  const auto positive = [](double value) { return value > 0 && std::isfinite(value); };
  require(!word_topic.values().empty() && (words.empty() || words.size() == word_topic.rows()),
          "the model's vocabulary and its table differ in size");
  require(alpha.size() == topics() && (coherence.empty() || coherence.size() == topics()),
          "the model's alpha or coherence is not of {} topics", topics());
  // Without an early exit, the loop over the large table takes vector instructions.
  unsigned wrong = 0;
  for (const float weight : word_topic.values()) wrong |= weight > 0 && weight < HUGE_VALF ? 0 : 1;
  require(wrong == 0 && std::ranges::all_of(alpha, positive) && positive(beta),
          "a weight or a prior of the model is not a positive number");
}

KnownWords known_words(const TopicModel& model, bool grow) {
  return {static_cast<std::uint32_t>(model.word_topic.rows()), model.words, model.first_word_id, model.filter,
          grow};
}

Matrix normalize_columns(Matrix weights) {
  const std::vector<double> totals = topics::column_totals(weights);
  for (std::size_t index = 0; index < weights.rows(); ++index) {
    const std::span<float> row = weights.row(index);
    std::transform(row.begin(), row.end(), totals.begin(), row.begin(),
                   [](float weight, double total) { return static_cast<float>(weight / total); });
  }
  return weights;
}

std::optional<std::string> first_difference(const TopicFit& a, const TopicFit& b) {
  const TopicTraining& x = a.model.training;
  const TopicTraining& y = b.model.training;
  if (x.iterations != y.iterations)
    return fmt::format("the number of sweeps: {} against {}", x.iterations, y.iterations);
  const auto word_at = [&](std::size_t word) { return fmt::format("word '{}'", a.model.word_name(word)); };
  if (auto found = first_in(a.model.word_topic, b.model.word_topic, word_at)) return found;
  if (auto found = first_in(a.doc_topic, b.doc_topic, document_at)) return found;
  if (x.training_perplexity != y.training_perplexity) {
    return fmt::format("the training perplexity: {} against {}", x.training_perplexity,
                       y.training_perplexity);
  }
  if (x.perplexity != y.perplexity) {
    return fmt::format("the held-out perplexity: {} against {}", x.perplexity.value_or(0),
                       y.perplexity.value_or(0));
  }
  return std::nullopt;
}

std::optional<std::string> first_difference(const TopicInference& a, const TopicInference& b) {
  return first_in(a.doc_topic, b.doc_topic, document_at);
}

}  // namespace equirun
