#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>
#include <cstring>
#include <equirun/host_array.hpp>
#include <new>
#include <system_error>

#include "lib/base/arithmetic.hpp"
#include "lib/base/require.hpp"
#include "lib/base/scratch.hpp"

namespace equirun::detail {

HostBytes::HostBytes(const HostBytes& other) : HostBytes() {
  spill_beyond(other.spill_size_, other.folder_);
  if (other.on_disk()) move_to_disk(other.folder_);
  resize(other.size_);
  for (std::size_t at = 0; at < size_; at += step) {
    const std::size_t size = std::min(step, size_ - at);
    write(at, other.bytes_ + at, size);
    other.release(at, size);
  }
}

HostBytes::~HostBytes() {
  if (mapped()) {
    munmap(bytes_, capacity_);
  } else {
    std::free(bytes_);
  }
  if (on_disk()) close(file_);
}

void HostBytes::swap(HostBytes& other) noexcept {
  std::swap(bytes_, other.bytes_);
  std::swap(size_, other.size_);
  std::swap(capacity_, other.capacity_);
  std::swap(spill_size_, other.spill_size_);
  std::swap(folder_, other.folder_);
  std::swap(file_, other.file_);
}

void HostBytes::fail(int error, std::size_t size) const {
  if (!on_disk()) throw std::bad_alloc();
  throw SystemError(
      fmt::format("cannot grow a temporary file in {} to {}M: {}; " OPTION("scratch") " names another folder",
                  folder_, divide_up(size, 1 << 20), std::generic_category().message(error)));
}

void HostBytes::set_capacity(std::size_t capacity) {
  if (on_disk() && capacity > capacity_) {
    // Reserve the blocks now: touching a mapped page on a full disk would raise SIGBUS.
    const int error =
        posix_fallocate(file_, static_cast<off_t>(capacity_), static_cast<off_t>(capacity - capacity_));
    if (error != 0) fail(error, capacity);
  }
  void* moved = nullptr;
  if (capacity < step) {
    moved = std::calloc(capacity, 1);
  } else if (mapped()) {
    moved = mremap(bytes_, capacity_, capacity, MREMAP_MAYMOVE);
  } else {
    moved = mmap(nullptr, capacity, PROT_READ | PROT_WRITE,
                 on_disk() ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, file_, 0);
    if (moved != MAP_FAILED && !on_disk()) madvise(moved, capacity, MADV_HUGEPAGE);
  }
  if (moved == nullptr || moved == MAP_FAILED) fail(errno, capacity);
  if (!mapped()) {
    std::copy_n(bytes_, size_, static_cast<char*>(moved));
    std::free(bytes_);
  }
  bytes_ = static_cast<char*>(moved);
  size_ = std::min(size_, capacity);
  const bool shrunk = capacity < std::exchange(capacity_, capacity);
  if (shrunk && on_disk() && ftruncate(file_, static_cast<off_t>(capacity)) != 0) fail(errno, capacity);
}

void HostBytes::resize(std::size_t size) {
  if (size > spill_size_) move_to_disk(folder_);
  if (size > capacity_) {
    // Pages in memory cost nothing until they are used, but those on disk do.
    set_capacity(on_disk()     ? round_up(size, step)
                 : size < step ? std::bit_ceil(size)
                               : round_up(std::max(size, capacity_ + capacity_ / 4), step));
  } else if (size < size_) {
    if (mapped()) set_capacity(round_up(std::max(size, step), step));
    std::memset(bytes_ + size, 0, size_ - size);
  }
  size_ = size;
}

void HostBytes::write(std::size_t at, const void* bytes, std::size_t size) {
  const char* from = static_cast<const char*>(bytes);
  if (!on_disk()) return static_cast<void>(std::copy_n(from, size, bytes_ + at));
  for (const std::size_t end = at + size; at < end;) {
    const ssize_t written = pwrite(file_, from, end - at, static_cast<off_t>(at));
    if (written < 0 && errno != EINTR) fail(errno, end);
    from += std::max<ssize_t>(written, 0);
    at += std::max<ssize_t>(written, 0);
  }
}

void HostBytes::append(const void* bytes, std::size_t size) {
  const std::size_t at = size_;
  resize(at + size);
  // A few bytes are not worth a system call. The pages that they touch are released once a step is full.
  constexpr std::size_t few = 256;
  if (size > few) {
    write(at, bytes, size);
  } else {
    std::copy_n(static_cast<const char*>(bytes), size, bytes_ + at);
  }
  if (at / step != size_ / step) release(at / step * step, step);
}

void HostBytes::spill_beyond(std::uint64_t size, const std::string& folder) {
  spill_size_ = size;
  if (!on_disk()) folder_ = folder;
  if (size_ > size) move_to_disk(folder);
}

void HostBytes::move_to_disk(const std::string& folder) {
  if (on_disk()) return;
  HostBytes moved;
  moved.folder_ = scratch_folder(folder);
  moved.file_ = open_scratch_file(folder);
  moved.append(bytes_, size_);
  swap(moved);
}

void HostBytes::release(std::size_t first, std::size_t size) const {
  if (!on_disk() || size == 0) return;
  // A page fault also maps neighbouring pages of the same page table, so whole aligned steps are dropped.
  // The file keeps their contents.
  const std::size_t skew = reinterpret_cast<std::uintptr_t>(bytes_) % step;
  const std::size_t start = std::max((first + skew) / step * step, skew) - skew;
  const std::size_t end = std::min(round_up(first + size + skew, step) - skew, capacity_);
  madvise(bytes_ + start, end - start, MADV_DONTNEED);
}

}  // namespace equirun::detail
