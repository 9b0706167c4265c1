#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <new>
#include <vector>

namespace equirun {

/// Allocates large arrays with mmap, in huge pages, and unmaps them when they are freed.
/// malloc would keep freed memory, and so break a memory limit.
template <class T>
struct PageAllocator {
  using value_type = T;
  static constexpr std::size_t min_mapped_bytes = std::size_t{256} << 10;

  PageAllocator() = default;
  template <class Other>
  explicit PageAllocator(const PageAllocator<Other>& /*other*/) {}
  bool operator==(const PageAllocator&) const = default;

  T* allocate(std::size_t count) {
    const std::size_t bytes = count * sizeof(T);
    if (bytes < min_mapped_bytes) return std::allocator<T>().allocate(count);
    void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    madvise(pages, bytes, MADV_HUGEPAGE);
    return static_cast<T*>(pages);
  }

  void deallocate(T* values, std::size_t count) {
    if (count * sizeof(T) < min_mapped_bytes) return std::allocator<T>().deallocate(values, count);
    munmap(values, count * sizeof(T));
  }

  template <class Element>
  void construct(Element* at) {
    new (at) Element;
  }
};

/// Unlike std::vector, it leaves new numbers uninitialised.
template <class T>
using PageVector = std::vector<T, PageAllocator<T>>;

}  // namespace equirun
