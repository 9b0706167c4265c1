#include "lib/workloads/topics/settings.hpp"

#include <fmt/format.h>

#include "lib/base/digest.hpp"
#include "lib/base/require.hpp"

namespace equirun::topics {

namespace {

std::string corpus_fingerprint(const Corpus& corpus) {
  Digest digest;
  digest.add_values(corpus.offsets);
  for_each_document(corpus, 1, [&](std::size_t document, unsigned /*worker*/) {
    digest.add_values(corpus.document(document));
  });
  return fmt::format("{} documents, {} words, digest {:.16}", corpus.documents(), corpus.vocabulary_size,
                     digest.text());
}

std::string seeds_fingerprint(const Problem& problem) {
  std::string text;
  for (const std::vector<std::uint32_t>& words : problem.seeds())
    text += fmt::format("{};", fmt::join(words, ","));
  return text.empty() ? "none" : fmt::format("digest {:.16}", digest_of(text));
}

}  // namespace

Ranks::Facts settings_of(const Problem& problem, Math math) {
  const TopicOptions& options = problem.options();
  const auto prior = [](bool learned, double value) {
    return fmt::format("{}{}", learned ? "auto from " : "", value);
  };
  return {
      {"corpus", corpus_fingerprint(problem.corpus())},
      {"model", problem.model() != nullptr ? problem.model()->training.digest : "none"},
      {OPTION("method"), fmt::format("{} ({})", method_name(options.method), workload_name(options.method))},
      {OPTION("topics"), std::to_string(options.topics)},
      {OPTION("precision"), options.double_precision ? "double" : "single"},
      {OPTION("math"), math == Math::fast ? "fast" : "exact"},
      {OPTION("alpha"), prior(options.learn_alpha, problem.first_priors().alpha[0])},
      {OPTION("beta"), prior(options.learn_beta, problem.first_priors().beta)},
      {OPTION("holdout"), fmt::format("{}", options.holdout)},
      {OPTION("seed"), std::to_string(options.seed)},
      {OPTION("seed_words"), seeds_fingerprint(problem)},
      {OPTION("seed_weight"), problem.seeds().empty() ? "unused" : fmt::format("{}", options.seed_weight)}};
}

void require_same_work(const Problem& problem, Math math) {
  if (problem.ranks().count() == 1) return;
  TopicOptions options = problem.options();
  if (!options.checkpoint.empty()) options.checkpoint = "one";  // Only rank 0 uses the path.
  Ranks::Facts facts = settings_of(problem, math);
  const OptionList ending =
      options_of(options).only({"iterations", "max_iterations", "tolerance", "checkpoint", "resume"});
  for (const Option& option : ending.all)
    facts.emplace_back(mention(option.id), option.get().empty() ? "none" : option.get());
  facts.emplace_back("the scoring of a curve", options.record_curve ? "yes" : "no");
  problem.ranks().require_same(std::move(facts));
}

}  // namespace equirun::topics
