#include "lib/store/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "lib/io/diagnostics.hpp"

namespace equirun::store {

FileLock::FileLock(const std::string& input, const std::string& output) {
  std::error_code absent;
  if (!std::filesystem::equivalent(input, output, absent)) return;
  descriptor_ = open(input.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor_ < 0) return;
  const bool taken = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // The last holder may have replaced the file between our opening and our locking it.
  struct stat locked {};
  struct stat named {};
  if (taken || fstat(descriptor_, &locked) != 0 || stat(input.c_str(), &named) != 0 ||
      locked.st_ino != named.st_ino) {
    close(descriptor_);
    reject("{} is being updated already; try again when that has ended", io::printable(input));
  }
}

FileLock::~FileLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace equirun::store
