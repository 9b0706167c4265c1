#include "lib/topics/settings.hpp"

#include <fmt/format.h>

#include "lib/support/digest.hpp"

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
  return {{"corpus", corpus_fingerprint(problem.corpus())},
          {"model", problem.model() != nullptr ? problem.model()->training.digest : "none"},
          {"--method", fmt::format("{} ({})", method_name(options.method), workload_name(options.method))},
          {"--topics", std::to_string(options.topics)},
          {"--precision", options.double_precision ? "double" : "single"},
          {"--math", math == Math::fast ? "fast" : "exact"},
          {"--alpha", prior(options.learn_alpha, problem.first_priors().alpha[0])},
          {"--beta", prior(options.learn_beta, problem.first_priors().beta)},
          {"--holdout", fmt::format("{}", options.holdout)},
          {"--seed", std::to_string(options.seed)},
          {"--seed-words", seeds_fingerprint(problem)},
          {"--seed-weight", problem.seeds().empty() ? "unused" : fmt::format("{}", options.seed_weight)}};
}

void require_same_work(const Problem& problem, Math math) {
  if (problem.ranks().count() == 1) return;
  const TopicOptions& options = problem.options();
  Ranks::Facts facts = settings_of(problem, math);
  facts.insert(facts.end(),
               {{"--iterations", options.iterations ? std::to_string(*options.iterations) : "none"},
                {"--max-iterations", std::to_string(options.max_iterations)},
                {"--tolerance", fmt::format("{}", options.tolerance)},
                {"--checkpoint", options.checkpoint.empty() ? "none" : "one"},
                {"--resume", options.resume ? "yes" : "no"},
                {"the scoring of a curve", options.record_curve ? "yes" : "no"}});
  problem.ranks().require_same(std::move(facts));
}

}  // namespace equirun::topics
