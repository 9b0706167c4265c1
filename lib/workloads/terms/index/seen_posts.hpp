#pragma once

#include <cstdint>
#include <vector>

#include "lib/base/digest.hpp"
#include "lib/base/page_vector.hpp"
#include "lib/workloads/terms/index/batch.hpp"

namespace equirun::terms {

/// Finds duplicates by a 128-bit hash of each post's words. Among 2^32 posts, the chance of a false one is 2^-65.
class SeenPosts {
 public:
  /// Adds posts, and lists those to keep: the ones without words, or whose words no earlier post has.
  std::vector<std::size_t> add(const store::Rows<std::uint32_t>& tokens);
  /// The most memory that it holds until `more` posts have been added.
  [[nodiscard]] std::size_t peak_bytes(std::size_t more) const;

 private:
  [[nodiscard]] std::size_t slots_for(std::size_t more) const;
  bool insert(Hash128 hash);

  PageVector<Hash128> slots_;  ///< Linear probing; at most three quarters full, and zero where vacant.
  std::size_t size_ = 0;
  std::vector<std::uint32_t> words_;
  std::vector<Hash128> hashes_;
};

}  // namespace equirun::terms
