
#include "lib/base/require.hpp"
#include "lib/base/stop.hpp"
#include "lib/workloads/topics/device/engine.hpp"
#include "lib/workloads/topics/training.hpp"

namespace equirun {

namespace {

std::unique_ptr<topics::Trainer> trainer_for(const Context& context, const topics::Problem& problem) {
  if (context.device() != nullptr) return topics::make_engine(*context.device(), problem);
  if (context.team() == nullptr) return topics::make_reference(problem);
  topics::require_same_work(problem, context.team()->devices().front().options().math);
  return topics::make_split_engine(*context.team(), problem);
}

/// With an `earlier` model, it is an update.
TopicFit train_model(const Context& context, const Corpus& corpus, const TopicOptions& options,
                     const TopicModel* earlier = nullptr) {
  const StopScope stoppable(context);
  const topics::Problem problem(
      corpus, options, earlier != nullptr ? topics::Goal::update : topics::Goal::fit, earlier, context);
  return topics::train(*trainer_for(context, problem));
}

TopicFit warn_if_overfitted(const Context& context, TopicFit fit) {
  const TopicModel& model = fit.model;
  if (context.warn && workload_name(model.method) == "plsa" &&
      model.training.perplexity > model.word_topic.rows())
    context.warn(
        "on held-out tokens this model is worse than guessing; PLSA has no prior and overfits, which lda "
        "avoids");
  return fit;
}

TopicCandidate candidate_of(const TopicModel& model) {
  const TopicQuality quality = mean_quality(summarize(model, 0));
  return {narrow<std::uint32_t>(model.topics()), model.training.iterations,
          model.training.perplexity.value_or(0), quality.coherence.value_or(0), quality.diversity};
}

}  // namespace

TopicFit fit_topics(const Context& context, const Corpus& corpus, const TopicOptions& options) {
  return warn_if_overfitted(context, train_model(context, corpus, options));
}

TopicFit update_topics(const Context& context, const TopicModel& model, const Corpus& corpus,
                       const TopicOptions& options) {
  return warn_if_overfitted(context, train_model(context, corpus, options, &model));
}

TopicInference infer_topics(const Context& context, const TopicModel& model, const Corpus& corpus,
                            const TopicOptions& options) {
  const StopScope stoppable(context);
  const topics::Problem problem(corpus, options, topics::Goal::infer, &model, context);
  return topics::infer(*trainer_for(context, problem));
}

TopicFit choose_topics(const Context& context, const Corpus& corpus, const TopicOptions& options,
                       const std::vector<std::uint32_t>& counts, TopicCriterion criterion) {
  TopicChoice{counts}.validate(options);
  TopicOptions each = options;
  each.topics = counts.front();
  if (counts.size() == 1) return fit_topics(context, corpus, each);

  const auto loss = [&](const TopicCandidate& candidate) {
    return criterion == TopicCriterion::perplexity ? candidate.perplexity : -candidate.coherence;
  };
  if (options.holdout == 0) each.holdout = 0.1;
  std::vector<TopicCandidate> compared;
  compared.reserve(counts.size());
  std::size_t best = 0;
  TopicFit kept;
  for (const std::uint32_t count : counts) {
    each.topics = count;
    TopicFit fit = train_model(context, corpus, each);
    compared.push_back(candidate_of(fit.model));
    if (compared.size() > 1 && loss(compared.back()) >= loss(compared[best])) continue;
    best = compared.size() - 1;
    if (options.holdout != 0) kept = std::move(fit);
  }
  if (options.holdout == 0) {
    each.holdout = 0;
    each.topics = counts[best];
    kept = train_model(context, corpus, each);
  }
  kept.compared = std::move(compared);
  return warn_if_overfitted(context, std::move(kept));
}

}  // namespace equirun
