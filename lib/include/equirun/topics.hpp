#pragma once

#include <cstdint>
#include <equirun/corpus.hpp>
#include <equirun/runtime/device.hpp>
#include <equirun/topic_model.hpp>
#include <functional>
#include <optional>
#include <string>

namespace equirun {

struct TopicProgress {
  std::uint32_t iteration = 0;
  /// The sweep on which training will end; while waiting for convergence, an estimate.
  std::uint32_t expected_iterations = 0;
};

struct TopicOptions {
  static constexpr std::uint32_t max_topics = 4096;
  /// Between these, no product in a kernel is denormal.
  static constexpr double min_prior = 1e-6;
  static constexpr double max_prior = 1e4;

  TopicMethod method = TopicMethod::lda_stream;
  std::uint32_t topics = 0;
  double alpha = 0.1;  ///< For each topic. LDA only.
  double beta = 0.01;  ///< LDA only.
  std::uint64_t seed = 0;
  double holdout = 0;  ///< The share of tokens to withhold, in steps of a millionth.

  /// Exactly this many sweeps. Without it, training ends when a sweep gains less than `tolerance`
  /// of the log-likelihood, or after `max_iterations`.
  std::optional<std::uint32_t> iterations;
  double tolerance = 1e-4;
  std::uint32_t max_iterations = 1000;

  // Nothing below changes the result.
  unsigned threads = 0;               ///< For the host's part; 0 uses every core.
  std::uint32_t resident_shards = 0;  ///< The most shards on the device at a time; 0 for as many as fit.
  /// In bytes; 0 stands for all the machine has. Work whose arrays would exceed it is refused.
  std::uint64_t host_memory_limit = 0;
  /// Called between sweeps. It may throw to abandon training.
  std::function<void(const TopicProgress&)> progress;

  /// Throws InputError for a value out of range.
  void validate() const;
};

/// How the work was done.
struct TopicRun {
  std::optional<Shape> shape;  ///< Nothing for the reference.
  std::size_t shards = 1;
  std::size_t resident_shards = 1;
  double sweep_seconds = 0;  ///< The training loop alone.
};

/// A point of the convergence curve.
struct TopicCheck {
  std::uint32_t iteration = 0;
  double training_perplexity = 0;
};

/// One of several numbers of topics that were compared.
struct TopicCandidate {
  std::uint32_t topics = 0;
  std::uint32_t iterations = 0;
  double perplexity = 0;  ///< Held out.
  double coherence = 0;   ///< The topics' mean, as is the next.
  double diversity = 0;
};

struct TopicFit {
  TopicModel model;
  /// Documents by topics: alpha plus the topic's expected count in the document.
  Matrix doc_topic;
  bool converged = false;
  /// Wherever the likelihood was measured, which includes the last sweep.
  std::vector<TopicCheck> curve;
  /// Empty unless this fit was chosen among several.
  std::vector<TopicCandidate> compared;
  TopicRun run;
};

/// Trains LDA or PLSA. With Math::exact, the result's bits depend on the corpus and the options alone.
TopicFit fit_topics(Device& device, const Corpus& corpus, const TopicOptions& options);

/// The same from the same start, by the textbook formulas in sequential double precision.
TopicFit fit_topics_reference(const Corpus& corpus, const TopicOptions& options);

/// Names the first value whose bits differ, with both values; nothing if all agree.
std::optional<std::string> first_difference(const TopicFit& a, const TopicFit& b);

/// The largest difference between two fits' weights, relative to the weight or, if that is less, to a token.
double worst_relative_error(const TopicFit& fit, const TopicFit& reference);

}  // namespace equirun
