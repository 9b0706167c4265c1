#pragma once

#include <utility>
#include <vector>

#include "lib/base/host_math.hpp"

namespace equirun {

/// A Fisher-Yates shuffle. The order depends only on the seed, the stream and the number of items.
template <class T>
std::vector<T> shuffled(std::vector<T> items, std::uint64_t seed, std::uint64_t stream) {
  for (std::size_t left = items.size(); left > 1; --left) {
    const host::RandomBits bits = host::random_bits(seed, stream, left);
    std::swap(items[left - 1], items[(std::uint64_t{bits.word[1]} << 32 | bits.word[0]) % left]);
  }
  return items;
}

}  // namespace equirun
