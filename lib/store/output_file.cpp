#include "lib/store/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include "lib/io/diagnostics.hpp"

namespace equirun::store {

namespace fs = std::filesystem;

namespace {

std::string cannot_write(const std::string& path, int error) {
  return fmt::format("cannot write {}: {}", io::printable(path), std::generic_category().message(error));
}

bool is_standard_output(const struct stat& file) {
  struct stat output {};
  return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file.st_dev && output.st_ino == file.st_ino;
}

}  // namespace

void OutputFile::check_writable(const std::string& path) {
  std::error_code ignored;
  // Opening a pipe would wait for its reader, and closing it would end the reader's input.
  if (!fs::is_fifo(path, ignored)) const OutputFile trial(path);
}

OutputFile::OutputFile(const std::string& path) : path_(path) {
  require(!path.empty(), "an output file's name is empty");
  struct stat existing {};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && is_standard_output(existing)) {
    descriptor_ = dup(STDOUT_FILENO);
  } else if (exists && !S_ISREG(existing.st_mode)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (exists ? access(path.c_str(), W_OK) == 0 : errno == ENOENT) {
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(path, error);
    target_ = error ? path : resolved.string();
    for (unsigned attempt = 0; attempt == 0 || (descriptor_ < 0 && errno == EEXIST); ++attempt) {
      temporary_ = fs::path(target_).parent_path() / fmt::format(".equirun-{}-{}.tmp", getpid(), attempt);
      descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (descriptor_ >= 0 && exists) fchmod(descriptor_, existing.st_mode & 0777);
  }
  if (descriptor_ < 0) throw InputError(cannot_write(path, errno));
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::fail() const {
  throw SystemError(cannot_write(path_, errno));
}

void OutputFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes = bytes.subspan(static_cast<std::size_t>(written));
  }
}

void OutputFile::commit() {
  if (!temporary_.empty() && fsync(descriptor_) != 0) fail();
  if (close(std::exchange(descriptor_, -1)) != 0) fail();
  if (!temporary_.empty() && rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

}  // namespace equirun::store
