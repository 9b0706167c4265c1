#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

namespace equirun::corpus {

/// Advises the kernel about the whole pages in a range. Advice that it does not take does no harm.
inline void advise(void* start, std::size_t size_bytes, int advice) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page, page, start, size_bytes) != nullptr) madvise(start, size_bytes / page * page, advice);
}

/// Appends to a vector that may come to fill most of the memory: growing never holds two copies of it.
/// `claimed` is the final size according to a header, if there is one. It is approached in steps of 16,
/// so a false claim reserves little more than the file holds, and under a true one little is ever moved.
template <class T>
void append(std::vector<T>& all, const std::vector<T>& more, std::uint64_t claimed = 0) {
  static_assert(std::is_trivially_copyable_v<T>);
  const std::size_t needed = all.size() + more.size();
  if (needed > all.capacity()) {
    while (claimed / 16 >= needed) claimed /= 16;
    std::vector<T> grown;
    grown.reserve(claimed >= needed ? claimed : 2 * needed);
    advise(grown.data(), grown.capacity() * sizeof(T), MADV_HUGEPAGE);
    constexpr std::size_t step = std::size_t{1} << 20;
    while (grown.size() < all.size()) {
      T* const from = all.data() + grown.size();
      const std::size_t count = std::min(step, all.size() - grown.size());
      grown.insert(grown.end(), from, from + count);
      if (count == step) advise(from, count * sizeof(T), MADV_DONTNEED);
    }
    all = std::move(grown);
  }
  all.insert(all.end(), more.begin(), more.end());
}

}  // namespace equirun::corpus
