#include "lib/data/store/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "lib/base/diagnostics.hpp"

namespace equirun::store {

MappedFile::MappedFile(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status {};
  std::string failure;
  if (descriptor < 0 || fstat(descriptor, &status) != 0) {
    failure = std::generic_category().message(errno);
  } else if (!S_ISREG(status.st_mode)) {
    failure = "it is not a regular file";
  } else if (status.st_size > 0) {
    size_ = static_cast<std::size_t>(status.st_size);
    pages_ = mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor, 0);
    if (pages_ == MAP_FAILED) failure = std::generic_category().message(errno);
  }
  if (descriptor >= 0) close(descriptor);
  require(failure.empty(), "cannot read {}: {}", io::printable(path), failure);
}

MappedFile::~MappedFile() {
  if (size_ > 0) munmap(pages_, size_);
}

void MappedFile::release() const {
  if (size_ > 0) madvise(pages_, size_, MADV_DONTNEED);
}

}  // namespace equirun::store
