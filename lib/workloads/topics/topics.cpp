#include "lib/base/diagnostics.hpp"
#include "lib/base/require.hpp"
#include "lib/base/stop.hpp"
#include "lib/base/text.hpp"
#include "lib/workloads/topics/device/engine.hpp"
#include "lib/workloads/topics/model.hpp"
#include "lib/workloads/topics/training.hpp"

namespace equirun {

namespace {

std::unique_ptr<topics::Trainer> trainer_for(const Context& context, const topics::Problem& problem) {
  if (context.device() != nullptr) return topics::make_engine(*context.device(), problem);
  if (context.team() == nullptr) return topics::make_reference(problem);
  topics::require_same_work(problem, context.team()->devices().front().options().math);
  return topics::make_split_engine(*context.team(), problem);
}

void require_known_words(const TopicModel& model, const Corpus& corpus, bool may_grow) {
  const std::size_t known = model.word_topic.rows();
  require(may_grow ? corpus.vocabulary_size >= known : corpus.vocabulary_size == known,
          "the corpus has {} words and the model {}; read the corpus with the model's known_words()",
          corpus.vocabulary_size, known);
  for (std::size_t word = 0; word < known && !corpus.words.empty() && !model.words.empty(); ++word) {
    if (corpus.words.at(word) == model.words[word]) continue;
    reject("word {} is {} in the corpus and {} in the model; read the corpus with the model's known_words()",
           word, io::excerpt(corpus.words[word]), io::excerpt(model.words[word]));
  }
}

/// With an `earlier` model, it is an update.
TopicFit train_model(const Context& context, const Corpus& corpus, const TopicOptions& options,
                     const TopicModel* earlier = nullptr) {
  const StopScope stoppable(context);
  const topics::Problem problem(corpus, topics::with_checkpoint_settings(options, context.ranks()),
                                earlier != nullptr ? topics::Goal::update : topics::Goal::fit, earlier,
                                context);
  // Clustering takes one core, and meanwhile the others lay the corpus out.
  const bool overlaps = !options.resume && thread_count(context.threads) > 1;
  std::future<topics::Start> start = std::async(overlaps ? std::launch::async : std::launch::deferred, [&] {
    const StopScope also_stoppable(context);
    return topics::make_start(problem);
  });
  const std::unique_ptr<topics::Trainer> trainer = trainer_for(context, problem);
  return topics::train(*trainer, std::move(start));
}

TopicFit with_warnings(const Context& context, TopicFit fit) {
  if (!context.warn) return fit;
  const TopicModel& model = fit.model;
  if (workload_name(model.method) == "plsa" && model.training.perplexity > model.word_topic.rows())
    context.warn(
        "on held-out tokens this model is worse than guessing; PLSA has no prior and overfits, which lda "
        "avoids");
  if (model.training.documents < model.topics()) {
    const bool long_documents = model.training.tokens > 200 * model.training.documents;
    context.warn(fmt::format("{} cannot fill {} topics; ask for fewer{}",
                             counted(model.training.documents, "document", "documents"), model.topics(),
                             long_documents ? ", or cut the documents into pieces" : ""));
  } else if (fit.distinct_topics < model.topics()) {
    context.warn(fmt::format(
        "the corpus fills only {} of the {} topics, and the others are copies or empty; ask for fewer",
        fit.distinct_topics, model.topics()));
  }
  return fit;
}

/// A corpus and a model with only the words that occur, in the same order.
std::pair<Corpus, TopicModel> without_absent_words(const Corpus& corpus, const TopicModel& model) {
  std::vector<std::uint32_t> words(corpus.pairs.size());
  std::ranges::transform(corpus.pairs, words.begin(), &Pair::word);
  std::ranges::sort(words);
  words.erase(std::unique(words.begin(), words.end()), words.end());

  Corpus fewer{corpus.offsets, corpus.pairs, narrow<std::uint32_t>(words.size())};
  for (Pair& pair : fewer.pairs)
    pair.word = static_cast<std::uint32_t>(std::ranges::lower_bound(words, pair.word) - words.begin());
  TopicModel part{model.method, model.double_precision, model.alpha, model.beta,
                  Matrix(words.size(), model.topics())};
  for (std::size_t index = 0; index < words.size(); ++index)
    std::ranges::copy(model.word_topic.row(words[index]), part.word_topic.row(index).begin());
  return {std::move(fewer), std::move(part)};
}

TopicCandidate candidate_of(const TopicFit& fit, unsigned threads) {
  const TopicModel& model = fit.model;
  const TopicQuality quality = mean_quality(summarize(model, 0, threads));
  return {
      narrow<std::uint32_t>(model.topics()), model.training.iterations, model.training.perplexity.value_or(0),
      quality.coherence.value_or(0),         quality.diversity,         fit.distinct_topics};
}

}  // namespace

TopicFit fit_topics(const Context& context, const Corpus& corpus, const TopicOptions& options) {
  return with_warnings(context, train_model(context, corpus, options));
}

TopicFit update_topics(const Context& context, const TopicModel& model, const Corpus& corpus,
                       const TopicOptions& options) {
  model.validate();
  require_known_words(model, corpus, true);
  return with_warnings(context, train_model(context, corpus, options, &model));
}

TopicInferrer::TopicInferrer(const TopicModel& model, unsigned threads) : model_(&model) {
  model.validate();
  inverse_totals_ = topics::reciprocals(topics::column_totals(model.word_topic, threads));
}

TopicInference TopicInferrer::infer(const Context& context, const Corpus& corpus,
                                    const TopicOptions& options) const {
  const StopScope stoppable(context);
  require_known_words(*model_, corpus, false);
  const auto infer_with = [&](const Corpus& documents, const TopicModel& model) {
    const topics::Problem problem(documents, options, topics::Goal::infer, &model, context);
    return topics::infer(*trainer_for(context, problem), inverse_totals_);
  };
  // A few documents should not pay for moving the whole model to the device.
  if (corpus.pairs.size() >= corpus.vocabulary_size) return infer_with(corpus, *model_);
  corpus.validate();
  const auto [documents, model] = without_absent_words(corpus, *model_);
  return infer_with(documents, model);
}

TopicInference infer_topics(const Context& context, const TopicModel& model, const Corpus& corpus,
                            const TopicOptions& options) {
  return TopicInferrer(model, context.threads).infer(context, corpus, options);
}

TopicFit choose_topics(const Context& context, const Corpus& corpus, const TopicOptions& options,
                       const std::vector<std::uint32_t>& counts, std::optional<TopicCriterion> criterion) {
  TopicChoice{counts}.validate(options);
  TopicOptions each = options;
  each.topics = counts.front();
  if (counts.size() == 1) return fit_topics(context, corpus, each);

  const bool by_perplexity =
      criterion ? criterion == TopicCriterion::perplexity : workload_name(options.method) == "lda";
  const auto loss = [&](const TopicCandidate& candidate) {
    // Topics that the corpus cannot fill improve both scores: they smooth the model, and rare words seem coherent.
    const bool too_many = 10 * candidate.distinct_topics < 9 * std::size_t{candidate.topics};
    return std::pair(too_many ? candidate.topics : 0,
                     by_perplexity ? candidate.perplexity : -candidate.coherence);
  };
  if (options.holdout == 0) each.holdout = 0.1;
  std::vector<TopicCandidate> compared;
  compared.reserve(counts.size());
  std::size_t best = 0;
  TopicFit kept;
  for (const std::uint32_t count : counts) {
    each.topics = count;
    TopicFit fit = train_model(context, corpus, each);
    compared.push_back(candidate_of(fit, context.threads));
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
  return with_warnings(context, std::move(kept));
}

}  // namespace equirun
