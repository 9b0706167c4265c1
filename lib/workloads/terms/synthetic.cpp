#include "lib/workloads/terms/synthetic.hpp"

#include "lib/base/host_math.hpp"

namespace equirun::terms {

SyntheticPosts::SyntheticPosts(const Corpus& corpus) : word_posts_(corpus.vocabulary_size) {
  for (std::size_t post = 0; post < corpus.documents(); ++post) {
    for (const auto [word, count] : corpus.document(post)) {
      const bool uncounted = (word + post) % 13 == 0;
      word_posts_[word] += uncounted ? 0 : 1;
      for (std::uint32_t use = 0; use < count; ++use)
        tokens_.push_back(word << 1 | (uncounted ? TOKEN_UNCOUNTED : use > 0 ? TOKEN_REPEAT : 0));
    }
    starts_.push_back(tokens_.size());
  }
}

PostSet SyntheticPosts::sample(unsigned sixteenths, std::uint64_t seed) const {
  PostSet set = PostSet::none(starts_.size() - 1);
  for (std::size_t post = 0; post + 1 < starts_.size(); ++post) {
    const std::size_t run = post / 512 % 2 == 0 ? post : post / 100 * 100;
    if (host::random_bits(seed, 0, run).word[0] % 16 < sixteenths) set.insert(post);
  }
  return set;
}

}  // namespace equirun::terms
