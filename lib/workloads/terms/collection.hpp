#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels_cl/terms/token.cl"
#include "lib/base/arithmetic.hpp"
#include "lib/data/store/arrays.hpp"

namespace equirun::terms {

/// The part of an index that devices count. Words are numbered in byte order.
struct Collection {
  std::span<const std::uint32_t> tokens;  ///< Post after post; see token.cl.
  store::Numbers post_starts;             ///< Into `tokens`; one more than there are posts.
  store::Numbers word_posts;              ///< For each word, the number of posts in which it is counted.

  [[nodiscard]] std::size_t posts() const { return post_starts.size() - 1; }
  [[nodiscard]] std::size_t words() const { return word_posts.size(); }
  /// Estimates the tokens in `count` posts, from the mean length.
  [[nodiscard]] std::size_t usual_tokens(std::size_t count) const {
    return count * (tokens.size() / posts() + 1);
  }
  [[nodiscard]] std::span<const std::uint32_t> post(std::size_t index) const {
    return tokens.subspan(post_starts[index], post_starts[index + 1] - post_starts[index]);
  }
};

/// Calls `visit` with the place of each set bit, in order, counting from `first`. It may clear that bit.
template <class Visit>
void for_each_bit(std::span<const std::uint64_t> bits, std::size_t first, const Visit& visit) {
  for (std::size_t word = 0; word < bits.size(); ++word) {
    for (std::uint64_t left = bits[word]; left != 0; left &= left - 1)
      visit(first + 64 * word + std::countr_zero(left));
  }
}

inline std::size_t count_bits(std::span<const std::uint64_t> bits) {
  // Plain x86-64 has no instruction for std::popcount, and this form can be vectorised.
  std::size_t total = 0;
  for (std::uint64_t word : bits) {
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    word = (word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f;
    for (const unsigned shift : {8, 16, 32}) word += word >> shift;
    total += word & 0x7f;
  }
  return total;
}

/// A bit for each post of an index.
struct PostSet {
  std::vector<std::uint64_t> bits;

  static PostSet none(std::size_t posts) { return {std::vector<std::uint64_t>(divide_up(posts, 64))}; }
  static PostSet all(std::size_t posts) {
    PostSet set{std::vector<std::uint64_t>(divide_up(posts, 64), ~std::uint64_t{0})};
    if (posts % 64 != 0) set.bits.back() >>= 64 - posts % 64;
    return set;
  }

  [[nodiscard]] std::size_t count() const { return count_bits(bits); }

  [[nodiscard]] bool contains(std::size_t post) const { return (bits[post / 64] >> post % 64 & 1) != 0; }
  void insert(std::size_t post) { bits[post / 64] |= std::uint64_t{1} << post % 64; }

  /// The bits of the posts from `first`, which is a multiple of 64, to below `end`.
  [[nodiscard]] std::span<const std::uint64_t> part(std::size_t first, std::size_t end) const {
    return std::span(bits).subspan(first / 64, divide_up(end - first, 64));
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for_each_bit(bits, 0, visit);
  }
};

}  // namespace equirun::terms
