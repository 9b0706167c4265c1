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
#include "lib/workloads/topics/checkpoint.hpp"
#include "lib/workloads/topics/column_totals.hpp"
#include "lib/workloads/topics/convergence.hpp"
#include "lib/workloads/topics/priors.hpp"
#include "lib/workloads/topics/start.hpp"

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

/// Reads a table as floats, and adds those to `digest`. Every token is shared out in full, so an overflow, a NaN or
/// a lost launch shows in the total. Only rank 0 keeps the documents.
Matrix gather(Trainer& trainer, Table table, const Priors& priors, Digest& digest) {
  const Problem& problem = trainer.problem;
  const std::size_t topics = problem.topics();
  const bool of_words = table == Table::words;
  HostArray<float> values;
  const std::size_t kept_rows = of_words || problem.ranks().rank() == 0 ? trainer.rows(table) : 0;
  if (!of_words && kept_rows != 0 && problem.result_on_disk()) values.move_to_disk(problem.context().scratch);
  values.resize(std::max(kept_rows, std::min(problem.piece_rows(), trainer.rows(table))) * topics);
  double found = 0;
  trainer.read_all(table, [&](std::size_t first, std::span<const double> rows) {
    if (kept_rows == 0) first = 0;
    const std::span piece(&values[first * topics], rows.size());
    std::ranges::transform(rows, piece.begin(), [](double value) { return static_cast<float>(value); });
    found += std::reduce(rows.begin(), rows.end());
    digest.add_values(piece);
    values.release(first * topics, rows.size());
  });

  const double row_prior = of_words ? priors.beta * static_cast<double>(topics) : priors.alpha_total();
  const double expected = static_cast<double>(problem.tokens(Part::training)) +
                          row_prior * static_cast<double>(trainer.rows(table)) +
                          (of_words ? problem.base_total() : 0);
  // cvb and cvb0 sum a document in one chain, which may round the same way at each step.
  std::uint32_t chain = 0;
  for (std::size_t document = 0; problem.collapsed() && !of_words && document < problem.documents();
       ++document)
    chain = std::max(chain, problem.pairs(Part::training, document));
  if (!(std::abs(found - expected) <= (1e-3 + chain * 0x1p-23) * expected)) {
    throw DeviceError(
        fmt::format("{} computed wrongly: the {}' weights add up to {}, not {}; try 'equirun check'{}",
                    trainer.name(), of_words ? "words" : "documents", found, expected,
                    problem.options().resume ? ", also where the checkpoint was written" : ""));
  }
  values.resize(kept_rows * topics);
  return {kept_rows, topics, std::move(values)};
}

bool is_scored(const TopicOptions& options, std::uint32_t sweep) {
  if (options.record_curve && (sweep < Convergence::interval || (sweep < 50 && sweep % 5 == 0))) return true;
  // A checkpoint may be resumed to convergence.
  const bool watched = !options.iterations || options.record_curve || !options.checkpoint.empty();
  return watched && sweep % Convergence::interval == 0;
}

/// Takes `position` on to the end of training. Returns whether that came by convergence.
bool sweep_to_end(Trainer& trainer, Position& position, std::optional<Checkpoint>& checkpoint) {
  const TopicOptions& options = trainer.problem.options();
  const HostContext& context = trainer.problem.context();
  const std::uint32_t limit = options.iterations.value_or(options.max_iterations);
  require(position.sweeps <= limit, "the checkpoint has {} sweeps already, and {} is {}", position.sweeps,
          options.iterations ? OPTION("iterations") : OPTION("max_iterations"), limit);
  Convergence convergence(options.tolerance);
  for (const Score& score : position.scores) convergence.observe(score.sweep, score.likelihood);
  const auto converged = [&] { return !options.iterations && convergence.reached(); };

  Stopwatch since_saved;
  while (position.sweeps < limit && !converged()) {
    // Before a sweep and not after, so that where a run ends leaves no trace in its checkpoint.
    learn_priors(trainer, position.sweeps, position.priors);
    trainer.sweep(1);
    if (is_scored(options, ++position.sweeps)) {
      position.scores.push_back({position.sweeps, trainer.log_likelihood(Part::training)});
      convergence.observe(position.sweeps, position.scores.back().likelihood);
    }
    const double expected =
        options.iterations ? limit : std::min<double>(limit, convergence.expected_sweeps(position.sweeps));
    std::exception_ptr abandoned;
    try {
      report_progress(context,
                      {"sweep", position.sweeps, static_cast<std::uint32_t>(expected), !options.iterations});
      if (checkpoint && trainer.problem.ranks().any(context.stop.stop_requested())) throw Stopped();
    } catch (...) {
      abandoned = std::current_exception();
    }
    const bool last = position.sweeps == limit || converged() || abandoned;
    // The ranks save together, and their clocks differ.
    if (checkpoint &&
        trainer.problem.ranks().any(last || since_saved.seconds() >= options.checkpoint_seconds)) {
      checkpoint->save(position);
      since_saved.lap();
    }
    if (abandoned && checkpoint && context.warn) {
      context.warn(fmt::format("saved {} in {}; " OPTION("resume") " goes on from there",
                               counted(position.sweeps, "sweep", "sweeps"),
                               io::printable(options.checkpoint)));
    }
    if (abandoned) std::rethrow_exception(abandoned);
  }
  trainer.finish();
  return converged();
}

TopicModel model_of(const Problem& problem, const Position& position) {
  const Corpus& corpus = problem.corpus();
  const TopicOptions& options = problem.options();
  const TopicTraining earlier = problem.model() != nullptr ? problem.model()->training : TopicTraining{};
  return {
      .method = options.method,
      .double_precision = options.double_precision,
      .alpha = position.priors.alpha,
      .beta = position.priors.beta,
      .words = corpus.words,
      .first_word_id = corpus.first_word_id,
      .filter = corpus.filter,
      .training = {.documents = earlier.documents + problem.documents(),
                   .pairs = earlier.pairs + corpus.pairs.size(),
                   .tokens = earlier.tokens + problem.tokens(Part::training) + problem.tokens(Part::held_out),
                   .updates = problem.model() != nullptr ? earlier.updates + 1 : 0,
                   .seed = options.seed,
                   .iterations = position.sweeps,
                   .holdout = options.holdout}};
}

}  // namespace

TopicFit train(Trainer& trainer) {
  const Problem& problem = trainer.problem;
  const TopicOptions& options = problem.options();
  std::optional<Checkpoint> checkpoint;
  if (!options.checkpoint.empty()) checkpoint.emplace(trainer);
  Position position{.priors = problem.first_priors()};
  if (!options.resume || !checkpoint->load(position)) start(trainer);

  TopicFit fit{.run = trainer.run()};
  fit.run.resumed_after = position.sweeps;
  trainer.finish();
  // With a checkpoint, a stop waits for the end of a sweep, when the ranks can save together.
  const StopScope held(checkpoint ? std::stop_token() : stop_token_here());
  const Stopwatch stopwatch;
  fit.converged = sweep_to_end(trainer, position, checkpoint);
  fit.run.sweep_seconds = stopwatch.seconds();

  if (position.scores.empty() || position.scores.back().sweep != position.sweeps)
    position.scores.push_back({position.sweeps, trainer.log_likelihood(Part::training)});
  for (const Score& score : position.scores)
    fit.curve.push_back({score.sweep, perplexity(problem, Part::training, score.likelihood)});
  fit.model = model_of(problem, position);
  fit.model.training.training_perplexity = fit.curve.back().training_perplexity;
  fit.model.training.perplexity = held_out_perplexity(trainer);

  Digest digest;
  fit.model.word_topic = gather(trainer, Table::words, position.priors, digest);
  fit.doc_topic = gather(trainer, Table::documents, position.priors, digest);
  fit.model.training.digest = digest.text();
  fit.model.coherence = topic_coherence(fit.model, problem.corpus(), problem.context().threads);
  return fit;
}

TopicInference infer(Trainer& trainer) {
  const Problem& problem = trainer.problem;
  start(trainer);
  TopicInference result{.iterations = problem.options().iterations.value_or(TopicOptions::infer_iterations),
                        .run = trainer.run()};
  const Stopwatch stopwatch;
  trainer.sweep(result.iterations);
  trainer.finish();
  result.run.sweep_seconds = stopwatch.seconds();

  result.training_perplexity = perplexity(problem, Part::training, trainer.log_likelihood(Part::training));
  result.perplexity = held_out_perplexity(trainer);
  Digest digest;
  result.doc_topic = gather(trainer, Table::documents, problem.first_priors(), digest);
  result.digest = digest.text();
  result.shares = column_totals(result.doc_topic);
  problem.world().share(0, result.shares);
  for (std::size_t topic = 0; topic < problem.topics(); ++topic) {
    const double prior = problem.first_priors().alpha[topic] * static_cast<double>(problem.documents());
    result.shares[topic] =
        std::max(result.shares[topic] - prior, 0.0) / static_cast<double>(problem.tokens(Part::training));
  }
  return result;
}

}  // namespace equirun::topics
