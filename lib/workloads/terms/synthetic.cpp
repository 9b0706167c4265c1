#include "lib/workloads/terms/synthetic.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/host_math.hpp"

namespace equirun::terms {

SyntheticPosts::SyntheticPosts(const Corpus& corpus) : word_posts_(corpus.vocabulary_size) {
  for (std::size_t post = 0; post < corpus.documents(); ++post) {
    for (const auto [word, count] : corpus.document(post)) {
      const bool silent = (word + post) % 13 == 0;
      word_posts_[word] += silent ? 0 : 1;
      for (std::uint32_t use = 0; use < count; ++use)
        tokens_.push_back(word << 1 | (silent ? TOKEN_SILENT : use > 0 ? TOKEN_REPEAT : 0));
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

std::optional<std::string> first_disagreement(Counter& counter, Counter& reference, CountRequest request) {
  std::vector<CountedWord> expected = reference.hottest(request).words;
  for (const TermMethod method : {TermMethod::sort, TermMethod::count}) {
    request.method = method;
    if (method == TermMethod::count) {
      for (CountedWord& word : expected) word.examples.clear();
    }
    const std::vector<CountedWord> found = counter.hottest(request).words;
    if (found == expected) continue;
    return fmt::format("the {} method differs from the reference at place {} by {}", to_string(method),
                       std::ranges::mismatch(found, expected).in1 - found.begin() + 1,
                       to_string(request.ranking.rank));
  }
  const std::vector<std::uint32_t> words = Counted{expected}.ids(100);
  if (!words.empty() &&
      counter.count_pairs(request.matches, words) != reference.count_pairs(request.matches, words))
    return "the counts of neighbours differ from the reference";
  return std::nullopt;
}

}  // namespace equirun::terms
