#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <equirun/host_array.hpp>
#include <system_error>

#include "lib/support/arithmetic.hpp"
#include "lib/support/require.hpp"

namespace equirun::detail {

namespace {

// Not /tmp, which is often held in memory.
std::string default_scratch_folder() {
  const char* const folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/var/tmp";
}

}  // namespace

ScratchFile::ScratchFile(std::string folder)
    : folder_(folder.empty() ? default_scratch_folder() : std::move(folder)) {
  std::string name = folder_ + "/.equirun-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) {
    reject("cannot keep a cache in {}: {}; --scratch names another folder", folder_,
           std::generic_category().message(errno));
  }
  unlink(name.c_str());
}

ScratchFile::~ScratchFile() {
  if (pages_ != nullptr) munmap(pages_, capacity_);
  close(descriptor_);
}

void ScratchFile::resize(std::size_t size_bytes) {
  const auto fail = [&](int error) {
    throw SystemError(fmt::format("cannot grow a cache in {} to {}M: {}; --scratch names another folder",
                                  folder_, divide_up(size_bytes, 1 << 20),
                                  std::generic_category().message(error)));
  };
  constexpr std::size_t step = 1 << 20;
  const std::size_t capacity = round_up(std::max<std::size_t>(size_bytes, 1), step);
  if (capacity > capacity_) {
    // Taken now, since a page that finds no room later would end the process.
    const int error =
        posix_fallocate(descriptor_, static_cast<off_t>(capacity_), static_cast<off_t>(capacity - capacity_));
    if (error != 0) fail(error);
  }
  if (capacity != capacity_) {
    void* const pages = pages_ == nullptr
                            ? mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0)
                            : mremap(pages_, capacity_, capacity, MREMAP_MAYMOVE);
    if (pages == MAP_FAILED) fail(errno);
    const bool shrunk = capacity < capacity_;
    pages_ = pages;
    capacity_ = capacity;
    size_ = std::min(size_, capacity);
    if (shrunk && ftruncate(descriptor_, static_cast<off_t>(capacity)) != 0) fail(errno);
  }
  if (size_bytes < size_) std::memset(static_cast<char*>(pages_) + size_bytes, 0, size_ - size_bytes);
  size_ = size_bytes;
}

void ScratchFile::release(std::size_t first_byte, std::size_t size_bytes) const {
  static const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (size_bytes == 0) return;
  // The file keeps what is dropped, so a neighbour's part of a page may go too.
  madvise(static_cast<char*>(pages_) + first_byte / page * page, size_bytes + first_byte % page,
          MADV_DONTNEED);
}

}  // namespace equirun::detail
