#include "lib/topics/trainer.hpp"

#include <algorithm>

#include "lib/kernels/host_math.hpp"
#include "lib/support/digest.hpp"
#include "lib/support/stopwatch.hpp"

namespace equirun::topics {

namespace {

/// Decides when to stop, from the training log-likelihood at every `interval`th sweep.
class Convergence {
 public:
  // Scoring costs a third of a sweep, and makes the host wait for the device.
  static constexpr std::uint32_t interval = 10;

  explicit Convergence(double tolerance) : tolerance_(tolerance) {}

  [[nodiscard]] double last_likelihood() const { return likelihood_; }

  bool reached(double likelihood) {
    const double earlier_gain = gain_;
    gain_ = (likelihood - likelihood_) / std::max(std::abs(likelihood), 1.0) / interval;
    likelihood_ = likelihood;
    // A gain that is small but growing means that the topics have yet to separate.
    return ++checks_ >= 3 && gain_ < tolerance_ && gain_ <= std::max(earlier_gain, tolerance_ / 100);
  }

  /// For the progress bar. Gains fall roughly as the inverse square of the sweep's number.
  [[nodiscard]] double expected_sweeps(std::uint32_t done) const {
    const double estimate =
        checks_ < 2 ? 8 * interval : checks_ * interval * std::sqrt(std::max(gain_ / tolerance_, 1.0));
    return std::max<double>(estimate, done - done % interval + interval);
  }

 private:
  double tolerance_;
  double likelihood_ = 0;
  double gain_ = 0;
  std::uint32_t checks_ = 0;
};

double perplexity(const Problem& problem, Part part, double likelihood) {
  const double per_token = likelihood / static_cast<double>(problem.tokens(part));
  return host::exact_exp(static_cast<float>(-per_token));
}

}  // namespace

TopicFit train(const Problem& problem, Trainer& trainer) {
  const TopicOptions& options = problem.options();
  const std::uint32_t limit = options.iterations.value_or(options.max_iterations);
  TopicFit fit;
  TopicTraining& training = fit.model.training;
  Convergence convergence(options.tolerance);

  const Stopwatch stopwatch;
  while (training.iterations < limit && !fit.converged) {
    trainer.sweep();
    ++training.iterations;
    double expected = limit;
    if (!options.iterations) {
      fit.converged = training.iterations % Convergence::interval == 0 &&
                      convergence.reached(trainer.log_likelihood(Part::training));
      if (training.iterations % Convergence::interval == 0)
        fit.curve.push_back(
            {training.iterations, perplexity(problem, Part::training, convergence.last_likelihood())});
      expected = fit.converged ? training.iterations
                               : std::min(expected, convergence.expected_sweeps(training.iterations));
    }
    if (options.progress) options.progress({training.iterations, static_cast<std::uint32_t>(expected)});
  }
  trainer.finish();
  fit.run.sweep_seconds = stopwatch.seconds();

  const double likelihood =
      fit.converged ? convergence.last_likelihood() : trainer.log_likelihood(Part::training);
  training.training_perplexity = perplexity(problem, Part::training, likelihood);
  if (options.holdout != 0) {
    training.perplexity = perplexity(problem, Part::held_out, trainer.log_likelihood(Part::held_out));
  }
  Tables tables = trainer.take_tables();
  training.digest =
      digest_of({std::as_bytes(tables.word_topic.values()), std::as_bytes(tables.doc_topic.values())});
  training.documents = problem.documents();
  training.pairs = problem.corpus().pairs.size();
  training.tokens = problem.tokens(Part::training) + problem.tokens(Part::held_out);
  training.seed = options.seed;
  training.holdout = options.holdout;

  fit.doc_topic = std::move(tables.doc_topic);
  fit.model.word_topic = std::move(tables.word_topic);
  fit.model.method = options.method;
  fit.model.alpha.assign(problem.topics(), problem.alpha());
  fit.model.beta = problem.beta();
  fit.model.words = problem.corpus().words;
  fit.model.first_word_id = problem.corpus().first_word_id;
  fit.model.filter = problem.corpus().filter;
  fit.model.coherence = topic_coherence(fit.model, problem.corpus(), options.threads);
  if (!fit.converged) fit.curve.push_back({training.iterations, training.training_perplexity});
  return fit;
}

}  // namespace equirun::topics
