#include <algorithm>
#include <bit>
#include <cmath>
#include <equirun/topics.hpp>
#include <limits>

#include "lib/base/require.hpp"
#include "lib/workloads/topics/checks.hpp"

namespace equirun {

namespace {

void require_same_size(const Matrix& a, const Matrix& b) {
  require(a.rows() == b.rows() && a.columns() == b.columns(),
          "cannot compare a table of {} x {} with one of {} x {}", a.rows(), a.columns(), b.rows(),
          b.columns());
}

template <class RowName>
std::optional<std::string> first_in(const Matrix& a, const Matrix& b, const RowName& row_name) {
  require_same_size(a, b);
  for (std::size_t index = 0; index < a.values().size(); ++index) {
    const float x = a.values()[index];
    const float y = b.values()[index];
    const auto x_bits = std::bit_cast<std::uint32_t>(x);
    const auto y_bits = std::bit_cast<std::uint32_t>(y);
    if (x_bits != y_bits) {
      return fmt::format("the weight of {} in topic {}: {} (0x{:08x}) against {} (0x{:08x})",
                         row_name(index / a.columns()), index % a.columns(), x, x_bits, y, y_bits);
    }
  }
  return std::nullopt;
}

std::string document_at(std::size_t row) {
  return fmt::format("document {}", row + 1);
}

double worst_in(const Matrix& a, const Matrix& b) {
  require_same_size(a, b);
  double worst = 0;
  for (std::size_t index = 0; index < a.values().size(); ++index) {
    const double expected = b.values()[index];
    const double error = std::abs(a.values()[index] - expected) / std::max(expected, 1.0);
    if (std::isnan(error)) return std::numeric_limits<double>::infinity();
    worst = std::max(worst, error);
  }
  return worst;
}

}  // namespace

std::optional<std::string> first_difference(const TopicFit& a, const TopicFit& b) {
  const TopicTraining& x = a.model.training;
  const TopicTraining& y = b.model.training;
  if (x.iterations != y.iterations)
    return fmt::format("the number of sweeps: {} against {}", x.iterations, y.iterations);
  if (auto found = first_in(a.model.word_topic, b.model.word_topic, [&](std::size_t word) {
        return fmt::format("word '{}'", a.model.word_name(word));
      })) {
    return found;
  }
  if (auto found = first_in(a.doc_topic, b.doc_topic, document_at)) {
    return found;
  }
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

double worst_relative_error(const TopicFit& fit, const TopicFit& reference) {
  return std::max(worst_in(fit.model.word_topic, reference.model.word_topic),
                  worst_in(fit.doc_topic, reference.doc_topic));
}

}  // namespace equirun
