#include <algorithm>

#include "lib/support/require.hpp"
#include "lib/topics/checks.hpp"
#include "lib/topics/device/split_engine.hpp"
#include "lib/topics/reference.hpp"
#include "lib/topics/settings.hpp"
#include "lib/topics/training.hpp"

namespace equirun {

namespace {

std::unique_ptr<topics::Trainer> trainer_for(TopicEngine engine, const topics::Problem& problem) {
  if (engine.device() != nullptr) return topics::make_engine(*engine.device(), problem);
  if (engine.team() == nullptr) return topics::make_reference(problem);
  topics::require_same_work(problem, engine.team()->devices().front().options().math);
  return topics::make_split_engine(*engine.team(), problem);
}

Ranks ranks_of(TopicEngine engine) {
  return engine.team() != nullptr ? engine.team()->ranks() : Ranks();
}

TopicCandidate candidate_of(const TopicModel& model) {
  const TopicQuality quality = mean_quality(summarize(model, 0));
  return {narrow<std::uint32_t>(model.topics()), model.training.iterations,
          model.training.perplexity.value_or(0), quality.coherence.value_or(0), quality.diversity};
}

}  // namespace

TopicFit fit_topics(TopicEngine engine, const Corpus& corpus, const TopicOptions& options) {
  const topics::Problem problem(corpus, options, topics::Goal::fit, nullptr, ranks_of(engine));
  return topics::train(*trainer_for(engine, problem));
}

TopicFit update_topics(TopicEngine engine, const TopicModel& model, const Corpus& corpus,
                       const TopicOptions& options) {
  const topics::Problem problem(corpus, options, topics::Goal::update, &model, ranks_of(engine));
  return topics::train(*trainer_for(engine, problem));
}

TopicInference infer_topics(TopicEngine engine, const TopicModel& model, const Corpus& corpus,
                            const TopicOptions& options) {
  const topics::Problem problem(corpus, options, topics::Goal::infer, &model, ranks_of(engine));
  return topics::infer(*trainer_for(engine, problem));
}

void validate_topic_counts(const std::vector<std::uint32_t>& counts, TopicOptions options) {
  require(!counts.empty(), "--topics is empty");
  require(counts.size() == 1 || options.checkpoint.empty(),
          "--checkpoint takes one number of topics, not several");
  for (const std::uint32_t count : counts) {
    require(std::ranges::count(counts, count) == 1, "--topics has {} twice", count);
    options.topics = count;
    options.validate();
  }
}

TopicFit choose_topics(TopicEngine engine, const Corpus& corpus, const TopicOptions& options,
                       const std::vector<std::uint32_t>& counts, TopicCriterion criterion) {
  validate_topic_counts(counts, options);
  TopicOptions each = options;
  each.topics = counts.front();
  if (counts.size() == 1) return fit_topics(engine, corpus, each);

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
    TopicFit fit = fit_topics(engine, corpus, each);
    compared.push_back(candidate_of(fit.model));
    if (compared.size() > 1 && loss(compared.back()) >= loss(compared[best])) continue;
    best = compared.size() - 1;
    if (options.holdout != 0) kept = std::move(fit);
  }
  if (options.holdout == 0) {
    each.holdout = 0;
    each.topics = counts[best];
    kept = fit_topics(engine, corpus, each);
  }
  kept.compared = std::move(compared);
  return kept;
}

}  // namespace equirun
