#include "lib/store/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "lib/io/diagnostics.hpp"

namespace equirun::store {

namespace fs = std::filesystem;

namespace {

std::atomic<const char*> unfinished{nullptr};

std::string cannot_write(const std::string& path, int error) {
  return fmt::format("cannot write {}: {}", io::printable(path), std::generic_category().message(error));
}

bool is_standard_output(const struct stat& file) {
  struct stat output {};
  return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file.st_dev && output.st_ino == file.st_ino;
}

/// Calls `step(bytes done)`, a system call that may do only a part, until all is done or it fails.
template <class Step>
bool transfer(std::size_t size_bytes, const Step& step) {
  for (std::size_t done = 0; done < size_bytes;) {
    const ssize_t moved = step(done);
    if (moved == 0) errno = EIO;
    if (moved <= 0 && errno != EINTR) return false;
    if (moved > 0) done += static_cast<std::size_t>(moved);
  }
  return true;
}

}  // namespace

void OutputFile::check_writable(const std::string& path) {
  std::error_code ignored;
  // Opening a pipe would wait for its reader, and closing it would end the reader's input.
  if (!fs::is_fifo(path, ignored)) const OutputFile trial(path);
}

void OutputFile::remove_unfinished() {
  if (const char* const name = unfinished) unlink(name);
}

/// Tries names until `create(name)` succeeds, or fails for another reason than that the name is taken.
template <class Create>
bool OutputFile::take_hidden_name(const Create& create) {
  for (unsigned attempt = 0; attempt == 0 || errno == EEXIST; ++attempt) {
    std::string name = fs::path(target_).parent_path() / fmt::format(".equirun-{}-{}.tmp", getpid(), attempt);
    if (!create(name.c_str())) continue;
    hidden_name_ = std::move(name);
    unfinished = hidden_name_.c_str();
    return true;
  }
  return false;
}

void OutputFile::remove_name() {
  if (!hidden_name_.empty()) unlink(hidden_name_.c_str());
  release_name();
}

void OutputFile::release_name() {
  const char* ours = hidden_name_.c_str();
  unfinished.compare_exchange_strong(ours, nullptr);
  hidden_name_.clear();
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
    const fs::path folder = fs::absolute(target_, error).parent_path();
    // Only /proc can give such a file a name later.
    if (access("/proc/self/fd", X_OK) == 0)
      descriptor_ = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor_ < 0) {
      take_hidden_name([&](const char* name) {
        descriptor_ = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        return descriptor_ >= 0;
      });
    }
    if (descriptor_ >= 0 && exists) fchmod(descriptor_, existing.st_mode & 0777);
  }
  if (descriptor_ < 0) throw InputError(cannot_write(path, errno));
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  remove_name();
}

void OutputFile::fail() const {
  throw SystemError(cannot_write(path_, errno));
}

void OutputFile::write(std::span<const std::byte> bytes) {
  const auto step = [&](std::size_t done) { return ::write(descriptor_, &bytes[done], bytes.size() - done); };
  if (!transfer(bytes.size(), step)) fail();
}

void OutputFile::write_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
  const auto step = [&](std::size_t done) {
    return pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
  };
  if (!transfer(bytes.size(), step)) fail();
}

void OutputFile::read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
  const auto step = [&](std::size_t done) {
    return pread(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
  };
  if (!transfer(bytes.size(), step)) fail();
}

void OutputFile::start_flush(std::uint64_t offset, std::uint64_t size_bytes) const {
  sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size_bytes),
                  SYNC_FILE_RANGE_WRITE);
}

void OutputFile::commit() {
  if (is_regular() && fsync(descriptor_) != 0) fail();
  // A link cannot replace a file, so the last step is a rename here too.
  const auto link = [&](const char* name) {
    const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
    return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
  };
  if (is_regular() && hidden_name_.empty() && !take_hidden_name(link)) fail();
  if (close(std::exchange(descriptor_, -1)) != 0) fail();
  if (is_regular() && rename(hidden_name_.c_str(), target_.c_str()) != 0) fail();
  release_name();
}

}  // namespace equirun::store
