#include "lib/workloads/terms/index/seen_posts.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace equirun::terms {

std::size_t SeenPosts::slots_for(std::size_t more) const {
  return std::max(slots_.size(), std::bit_ceil((size_ + more) * 4 / 3 + 1));
}

std::size_t SeenPosts::peak_bytes(std::size_t more) const {
  const std::size_t slots = slots_for(more);
  return (slots > slots_.size() ? slots + slots_.size() : slots) * sizeof(Hash128);
}

bool SeenPosts::insert(Hash128 hash) {
  std::size_t at = hash.low & (slots_.size() - 1);
  while (slots_[at] != hash && slots_[at] != Hash128{}) at = (at + 1) & (slots_.size() - 1);
  return std::exchange(slots_[at], hash) != hash;
}

std::vector<std::size_t> SeenPosts::add(const store::Rows<std::uint32_t>& tokens) {
  if (const std::size_t slots = slots_for(tokens.size()); slots > slots_.size()) {
    for (const Hash128 hash : std::exchange(slots_, PageVector<Hash128>(slots))) insert(hash);
  }
  words_.resize(tokens.items.size());
  std::ranges::transform(tokens.items, words_.begin(), [](std::uint32_t token) { return TOKEN_WORD(token); });
  hashes_.clear();
  for (std::size_t post = 0; post < tokens.size(); ++post) {
    const std::span words = std::span(words_).subspan(tokens.starts[post], tokens[post].size());
    hashes_.push_back(hash_of(std::as_bytes(words)));
    __builtin_prefetch(&slots_[hashes_.back().low & (slots_.size() - 1)]);
  }
  std::vector<std::size_t> kept;
  for (std::size_t post = 0; post < tokens.size(); ++post) {
    if (tokens[post].empty() || insert(hashes_[post])) kept.push_back(post);
  }
  size_ += kept.size();
  return kept;
}

}  // namespace equirun::terms
