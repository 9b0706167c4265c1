// What the tests of the topic engine share.
#pragma once

#include <cmath>

#include "lib/workloads/synthetic_corpus.hpp"
#include "lib/workloads/topics/device/engine.hpp"
#include "lib/workloads/topics/training.hpp"
#include "lib/workloads/workload.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

namespace equirun::test {

inline constexpr TopicMethod lda = TopicMethod::lda_stream;
inline constexpr TopicMethod cvb = TopicMethod::lda_cvb;
inline constexpr TopicMethod cvb0 = TopicMethod::lda_cvb0;
inline constexpr TopicMethod plsa = TopicMethod::plsa_sparse;
inline constexpr TopicMethod dense = TopicMethod::plsa_dense;

// Rounding in a few sweeps of float sums stays under 2e-5; a wrong term or a lost pair shows above 1e-3.
inline constexpr double tolerance = 1e-4;

/// With empty documents, unused words, and rows either side of every chunk and group size.
inline const Corpus& small_corpus() {
  static const Corpus corpus =
      synthetic_corpus({.documents = 131, .words = 701, .most_tokens = 110, .topics = 3});
  return corpus;
}

/// Document d is of topic d % 3.
inline const Corpus& planted_corpus() {
  static const Corpus corpus =
      synthetic_corpus({.documents = 90, .words = 600, .least_tokens = 100, .most_tokens = 200, .topics = 3});
  return corpus;
}

/// The largest difference between two fits' weights, relative to the weight or, if that is less, to a token.
inline double worst_relative_error(const TopicFit& fit, const TopicFit& reference) {
  return std::max(workloads::worst_error(fit.model.word_topic.values(), reference.model.word_topic.values()),
                  workloads::worst_error(fit.doc_topic.values(), reference.doc_topic.values()));
}

/// `counts` has one for each word.
inline void append_document(Corpus& corpus, const std::vector<std::uint32_t>& counts) {
  for (std::uint32_t word = 0; word < counts.size(); ++word) {
    if (counts[word] > 0) corpus.pairs.push_back({word, counts[word]});
  }
  corpus.offsets.push_back(corpus.pairs.size());
}

inline bool all_positive(const Matrix& table) {
  return std::ranges::all_of(table.values(), [](float x) { return std::isnormal(x) && x > 0; });
}

inline std::size_t top_topic(const Matrix& table, std::size_t row) {
  return std::ranges::max_element(table.row(row)) - table.row(row).begin();
}

inline TopicFit fit_with(Device& device, const Corpus& corpus, const TopicOptions& options,
                         const topics::EngineOverrides& overrides) {
  const topics::Problem problem(corpus, options);
  return topics::train(*topics::make_engine(device, problem, overrides));
}

/// Checks every device against the reference and against each other, and returns the last fit.
/// With a `model`, it is an update.
inline TopicFit check_everywhere(const Corpus& corpus, const TopicOptions& options,
                                 const topics::EngineOverrides& overrides = {},
                                 const TopicModel* model = nullptr) {
  const topics::Problem problem(corpus, options, model != nullptr ? topics::Goal::update : topics::Goal::fit,
                                model);
  CAPTURE(problem.topics());
  CAPTURE(method_name(problem.options().method));
  const topics::Division division(problem, overrides.shards, overrides.blocks);
  const TopicFit reference = topics::train(*topics::make_reference(problem, division.document_ends()));
  const TopicTraining& expected = reference.model.training;
  std::optional<TopicFit> previous;
  on_every_device([&](Device& device) {
    TopicFit fit = topics::train(*topics::make_engine(device, problem, overrides));
    const TopicTraining& found = fit.model.training;
    CHECK(fit.run.shape == device.shape());
    CHECK(worst_relative_error(fit, reference) < (options.double_precision ? 2e-7 : tolerance));
    CHECK(found.training_perplexity == doctest::Approx(expected.training_perplexity).epsilon(tolerance));
    // PLSA's held-out score hangs on weights near the floor, where one integer has few digits.
    const double held_out_tolerance =
        problem.corrected() || options.double_precision ? tolerance : 100 * tolerance;
    CHECK(found.perplexity.value_or(0) ==
          doctest::Approx(expected.perplexity.value_or(0)).epsilon(held_out_tolerance));
    CHECK(all_positive(fit.doc_topic));
    CHECK(all_positive(fit.model.word_topic));
    if (previous) CHECK(first_difference(fit, *previous).value_or("").empty());
    previous = std::move(fit);
  });
  return *previous;
}

}  // namespace equirun::test
