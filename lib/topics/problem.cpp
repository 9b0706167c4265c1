#include "lib/topics/problem.hpp"

#include <cmath>
#include <numeric>

#include "lib/support/host_memory.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/require.hpp"

namespace equirun {

void TopicOptions::validate() const {
  require(topics >= 1 && topics <= max_topics, "--topics is {}; it must be from 1 to {}", topics, max_topics);
  for (const auto& [name, prior] : {std::pair("--alpha", alpha), std::pair("--beta", beta)}) {
    require(prior >= min_prior && prior <= max_prior, "{} is {}; it must be from {} to {}", name, prior,
            min_prior, max_prior);
  }
  require(holdout == 0 || (holdout >= 1e-6 && holdout <= 0.999999),
          "--holdout is {}; it must be 0, or a share from 0.000001 to 0.999999", holdout);
  require(iterations != 0U, "--iterations is 0; it must be at least 1");
  require(max_iterations >= 1, "--max-iterations is 0; it must be at least 1");
  require(tolerance > 0 && tolerance < 1, "--tolerance is {}; it must lie between 0 and 1", tolerance);
}

void topics::Problem::require_memory(std::uint64_t working_bytes) const {
  const std::uint64_t corpus_bytes =
      corpus_.pairs.size() * sizeof(Pair) + documents() * (2 * sizeof(std::uint64_t) + sizeof(Lengths));
  const std::uint64_t result_bytes = (documents() + words()) * topics() * sizeof(float);
  require_host_memory(corpus_bytes + result_bytes + working_bytes, options_.host_memory_limit);
}

topics::Problem::Problem(const Corpus& corpus, const TopicOptions& options)
    : corpus_(corpus), options_(options) {
  options.validate();
  corpus.validate();
  require_memory(0);
  held_out_per_million_ = static_cast<std::uint64_t>(std::llround(options.holdout * million));

  token_offsets_.resize(documents() + 1);
  parallel_for_each(documents(), options.threads, [&](std::size_t document) {
    for (const Pair pair : corpus.document(document)) token_offsets_[document + 1] += pair.count;
  });
  std::partial_sum(token_offsets_.begin(), token_offsets_.end(), token_offsets_.begin());
  require(options.holdout == 0 || tokens(Part::held_out) > 0, "--holdout {} withholds none of the {} tokens",
          options.holdout, token_offsets_.back());

  lengths_.resize(documents());
  parallel_for_each(documents(), options.threads, [&](std::size_t document) {
    Lengths lengths{static_cast<std::uint32_t>(corpus.document(document).size()), 0};
    if (options.holdout != 0) {
      lengths.training = 0;
      for_each_pair(Part::training, document, [&](auto, auto) { ++lengths.training; });
      for_each_pair(Part::held_out, document, [&](auto, auto) { ++lengths.held_out; });
    }
    lengths_[document] = lengths;
  });
}

}  // namespace equirun
