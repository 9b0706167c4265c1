#pragma once

#include <cstdint>
#include <span>

#include "kernels_cl/terms/token.cl"
#include "lib/data/store/arrays.hpp"

namespace equirun::terms {

/// The part of an index that devices count. Words are numbered in byte order.
struct Collection {
  std::span<const std::uint32_t> tokens;  ///< Post after post; see token.cl.
  store::Numbers post_starts;             ///< Into `tokens`; one more than there are posts.
  store::Numbers word_posts;  ///< For each word, the posts that count it; 0 if it is always silent.

  [[nodiscard]] std::size_t posts() const { return post_starts.size() - 1; }
  [[nodiscard]] std::size_t words() const { return word_posts.size(); }
  /// About as many as `count` posts have.
  [[nodiscard]] std::size_t usual_tokens(std::size_t count) const {
    return count * (tokens.size() / posts() + 1);
  }
  [[nodiscard]] std::span<const std::uint32_t> post(std::size_t index) const {
    return tokens.subspan(post_starts[index], post_starts[index + 1] - post_starts[index]);
  }
};

}  // namespace equirun::terms
