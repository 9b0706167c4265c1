#include "lib/workloads/topics/training.hpp"

#include <fmt/core.h>

#include <numeric>

#include "lib/base/diagnostics.hpp"
#include "lib/base/digest.hpp"
#include "lib/base/host_math.hpp"
#include "lib/base/require.hpp"
#include "lib/base/stop.hpp"
#include "lib/base/stopwatch.hpp"
#include "lib/base/text.hpp"
#include "lib/compute/distributed/communicator.hpp"
#include "lib/workloads/topics/convergence.hpp"
#include "lib/workloads/topics/model.hpp"

namespace equirun::topics {

namespace {

double perplexity(const Problem& problem, Part part, double likelihood) {
  const double per_token = likelihood / static_cast<double>(problem.tokens(part));
  return host::exact_exp(static_cast<float>(-per_token));
}

std::optional<double> held_out_perplexity(Trainer& trainer) {
  if (trainer.problem.options().holdout == 0) return std::nullopt;
  return perplexity(trainer.problem, Part::held_out, trainer.log_likelihood(Part::held_out));
}

Convergence::Scale scale_of(const Problem& problem) {
  if (problem.goal() != Goal::fit) return {};
  const auto tokens = static_cast<double>(problem.tokens(Part::training));
  double unigram = 0;
  for (const auto count : problem.word_counts()) {
    const auto own = static_cast<double>(count);
    if (count > 0) unigram += own * host::exact_log(static_cast<float>(own / tokens));
  }
  return {unigram, tokens * host::exact_log(static_cast<float>(problem.topics()))};
}

bool is_scored(const TopicOptions& options, std::uint32_t sweep) {
  if (options.record_curve && (sweep < Convergence::interval || (sweep < 50 && sweep % 5 == 0))) return true;
  // A run of fixed length needs scores too, to guard its momentum, or if it may be resumed until convergence.
  const bool watched =
      !options.iterations || options.momentum > 0 || options.record_curve || !options.checkpoint.empty();
  return watched && sweep % Convergence::interval == 0;
}

/// Sweeps until training ends. Returns whether it converged.
bool sweep_to_end(Trainer& trainer, TrainingState& state, std::optional<Checkpoint>& checkpoint) {
  const TopicOptions& options = trainer.problem.options();
  const HostContext& context = trainer.problem.context();
  const std::uint32_t limit = options.iterations.value_or(options.max_iterations);
  require(state.sweeps <= limit, "the checkpoint has {} sweeps already, and {} is {}", state.sweeps,
          options.iterations ? OPTION("iterations") : OPTION("max_iterations"), limit);
  Convergence convergence(options, scale_of(trainer.problem));
  for (const Score& score : state.scores) convergence.observe(score.sweep, score.likelihood);
  const auto converged = [&] { return !options.iterations && convergence.reached(); };

  Stopwatch since_saved;
  while (state.sweeps < limit && !converged()) {
    // Before a sweep and not after, so that a checkpoint is the same whether or not the run ends there.
    const bool learnt = learn_priors(trainer, state.sweeps, state.priors);
    trainer.sweep(1, {state.sweeps, convergence.momentum(state.sweeps), learnt ? &state.priors : nullptr,
                      convergence.kept(state.sweeps)});
    if (is_scored(options, ++state.sweeps)) {
      state.scores.push_back({state.sweeps, trainer.log_likelihood(Part::training)});
      convergence.observe(state.sweeps, state.scores.back().likelihood);
    }
    const double expected =
        options.iterations ? limit : std::min<double>(limit, convergence.expected_sweeps(state.sweeps));
    std::exception_ptr abandoned;
    try {
      report_progress(context,
                      {"sweep", state.sweeps, static_cast<std::uint32_t>(expected), !options.iterations});
    } catch (...) {
      abandoned = std::current_exception();
    }
    // If one rank stops, all do.
    if (checkpoint && trainer.problem.ranks().any(abandoned || context.stop.stop_requested()) && !abandoned)
      abandoned = std::make_exception_ptr(Stopped());
    const bool last = state.sweeps == limit || converged() || abandoned;
    // The ranks' clocks differ, so they vote on when to save.
    if (checkpoint &&
        trainer.problem.ranks().any(last || since_saved.seconds() >= options.checkpoint_seconds)) {
      checkpoint->save(state);
      since_saved.lap();
    }
    if (abandoned && checkpoint && context.warn) {
      context.warn(fmt::format("saved {} in {}; " OPTION("resume") " goes on from there",
                               counted(state.sweeps, "sweep", "sweeps"), io::printable(options.checkpoint)));
    }
    if (abandoned) std::rethrow_exception(abandoned);
  }
  trainer.finish();
  return converged();
}

TopicModel model_of(const Problem& problem, const TrainingState& state) {
  const Corpus& corpus = problem.corpus();
  const TopicOptions& options = problem.options();
  const TopicTraining earlier = problem.model() != nullptr ? problem.model()->training : TopicTraining{};
  return {
      .method = options.method,
      .double_precision = options.double_precision,
      .alpha = state.priors.alpha,
      .beta = state.priors.beta,
      .words = corpus.words,
      .first_word_id = corpus.first_word_id,
      .filter = corpus.filter,
      .training = {.documents = earlier.documents + problem.documents(),
                   .pairs = earlier.pairs + corpus.pairs.size(),
                   .tokens = earlier.tokens + problem.tokens(Part::training) + problem.tokens(Part::held_out),
                   .updates = problem.model() != nullptr ? earlier.updates + 1 : 0,
                   .seed = options.seed,
                   .iterations = state.sweeps,
                   .holdout = options.holdout}};
}

}  // namespace

TopicFit train(Trainer& trainer, std::future<Start> first) {
  const Problem& problem = trainer.problem;
  const TopicOptions& options = problem.options();
  std::optional<Checkpoint> checkpoint;
  if (!options.checkpoint.empty()) checkpoint.emplace(trainer);
  TrainingState state{.priors = problem.first_priors()};
  if (!options.resume || !checkpoint->load(state))
    start(trainer, first.valid() ? first.get() : make_start(problem));

  TopicFit fit{.run = trainer.run()};
  fit.run.resumed_after = state.sweeps;
  trainer.finish();
  // With a checkpoint, a stop waits for the end of a sweep, when the ranks can save together.
  const StopScope held(checkpoint ? std::stop_token() : stop_token_here());
  const Stopwatch stopwatch;
  fit.converged = sweep_to_end(trainer, state, checkpoint);
  fit.cut_short = !fit.converged && !options.iterations;
  fit.run.sweep_seconds = stopwatch.seconds();

  if (state.scores.empty() || state.scores.back().sweep != state.sweeps)
    state.scores.push_back({state.sweeps, trainer.log_likelihood(Part::training)});
  for (const Score& score : state.scores)
    fit.curve.push_back({score.sweep, perplexity(problem, Part::training, score.likelihood)});
  fit.model = model_of(problem, state);
  fit.model.training.training_perplexity = fit.curve.back().training_perplexity;
  fit.model.training.perplexity = held_out_perplexity(trainer);

  Digest digest;
  fit.model.word_topic = gather_words(trainer, state.priors, digest);
  fit.doc_topic = gather_documents(trainer, state.priors, digest);
  fit.model.training.digest = digest.text();
  const std::size_t filled = assess(fit.model, problem.corpus(), problem.model(), problem.context().threads);
  const std::size_t earlier = problem.model() != nullptr ? problem.model()->training.documents : 0;
  fit.distinct_topics =
      std::clamp<std::size_t>(filled, 1, std::max<std::size_t>(earlier + problem.filled_documents(), 1));
  return fit;
}

TopicInference infer(Trainer& trainer, std::span<const double> inverse_totals) {
  const Problem& problem = trainer.problem;
  const Matrix& words = problem.model()->word_topic;
  trainer.for_pieces(words.values(),
                     [&](std::size_t first, auto rows) { trainer.write(Table::words, first, rows); });
  trainer.write(Table::inverse_totals, 0, inverse_totals);
  start(trainer, {});
  TopicInference result{.iterations = problem.options().iterations.value_or(TopicOptions::infer_iterations),
                        .run = trainer.run()};
  const Stopwatch stopwatch;
  trainer.sweep(result.iterations, {});
  trainer.finish();
  result.run.sweep_seconds = stopwatch.seconds();

  result.training_perplexity = perplexity(problem, Part::training, trainer.log_likelihood(Part::training));
  result.perplexity = held_out_perplexity(trainer);
  Digest digest;
  result.doc_topic = gather_documents(trainer, problem.first_priors(), digest);
  result.digest = digest.text();
  result.shares = column_totals(result.doc_topic, problem.context().threads);
  problem.world().share(0, result.shares);
  for (std::size_t topic = 0; topic < problem.topics(); ++topic) {
    const double prior = problem.first_priors().alpha[topic] * static_cast<double>(problem.documents());
    result.shares[topic] =
        std::max(result.shares[topic] - prior, 0.0) / static_cast<double>(problem.tokens(Part::training));
  }
  return result;
}

}  // namespace equirun::topics
