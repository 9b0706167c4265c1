#pragma once

#include <equirun/corpus.hpp>

#include "lib/workloads/terms/counter.hpp"

namespace equirun::terms {

/// Makes a post of each document, for checks that need no text. Some tokens are uncounted.
class SyntheticPosts {
 public:
  explicit SyntheticPosts(const Corpus& corpus);

  [[nodiscard]] Collection collection() const {
    return {tokens_, store::Numbers(std::span(starts_)), store::Numbers(std::span(word_posts_))};
  }

  /// About `sixteenths` / 16 of the posts, both in runs and alone.
  [[nodiscard]] PostSet sample(unsigned sixteenths, std::uint64_t seed) const;

 private:
  std::vector<std::uint32_t> tokens_;
  std::vector<std::uint64_t> starts_{0};
  std::vector<std::uint32_t> word_posts_;
};

}  // namespace equirun::terms
