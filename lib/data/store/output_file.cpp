#include "lib/data/store/output_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include "lib/base/diagnostics.hpp"
#include "lib/base/digest.hpp"
#include "lib/base/scratch.hpp"

namespace equirun::store {

namespace fs = std::filesystem;

namespace {

std::string cannot_write(const std::string& path, int error) {
  return fmt::format("cannot write {}: {}", io::printable(path), std::generic_category().message(error));
}

/// Whether the error lies with the disk or the system, and not with the path that the user gave.
bool is_system_failure(int error) {
  return error == ENOSPC || error == EDQUOT || error == EIO || error == EMFILE || error == ENFILE ||
         error == ENOMEM;
}

/// Whether `name` refers to the open file.
bool is_named(int descriptor, const char* name) {
  struct stat opened {};
  struct stat named {};
  return fstat(descriptor, &opened) == 0 && stat(name, &named) == 0 && opened.st_dev == named.st_dev &&
         opened.st_ino == named.st_ino;
}

/// Unlike fs::weakly_canonical, follows a link to a file that is not there yet.
fs::path without_links(const std::string& path) {
  std::error_code error;
  fs::path target = fs::absolute(path, error);
  for (int hops = 0; hops < 40 && fs::is_symlink(target, error); ++hops)
    target = target.parent_path() / fs::read_symlink(target, error);
  return target;
}

/// Some files can be written but not replaced, which would otherwise show only after the work.
void require_replaceable(const std::string& path, const fs::path& target) {
  struct statx file {};
  struct stat folder {};
  if (statx(AT_FDCWD, target.c_str(), 0, STATX_UID, &file) != 0 ||
      stat(target.parent_path().c_str(), &folder) != 0)
    return;
  require((file.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0,
          "cannot write {}: a file that is mounted cannot be replaced; mount its folder",
          io::printable(path));
  const uid_t user = geteuid();
  require((folder.st_mode & S_ISVTX) == 0 || user == 0 || user == file.stx_uid || user == folder.st_uid,
          "cannot write {}: in its folder, only its owner may replace it", io::printable(path));
}

void copy_permissions(int descriptor, const struct stat& old) {
  // Only root may set the owner, so the second try sets the group alone.
  for (const uid_t owner : {old.st_uid, static_cast<uid_t>(-1)}) {
    if (fchown(descriptor, owner, old.st_gid) == 0) break;
  }
  fchmod(descriptor, old.st_mode & 0777);
}

/// Every writer of `target` tries the same names, and so finds a file that a killed one left.
std::string hidden_name(const fs::path& target, unsigned attempt) {
  const std::string name = target.filename();
  return target.parent_path() /
         fmt::format(".equirun-{:016x}-{}.tmp", hash_of(std::as_bytes(std::span(name))).low, attempt);
}

/// A live writer keeps its hidden file locked, so one that can be locked is abandoned.
void remove_if_abandoned(const std::string& name) {
  const int descriptor = open(name.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return;
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && is_named(descriptor, name.c_str())) unlink(name.c_str());
  close(descriptor);
}

/// Also fails with EEXIST if another writer removed the file as abandoned before it could be locked.
int create_locked(const char* name) {
  const int descriptor = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) return -1;
  const bool taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (!taken && is_named(descriptor, name)) return descriptor;
  close(descriptor);
  errno = EEXIST;
  return -1;
}

/// Makes a rename outlast a power cut, and returns any error. Not every folder can be opened, or synced.
int sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return 0;
  const int error = fsync(descriptor) != 0 && is_system_failure(errno) ? errno : 0;
  close(descriptor);
  return error;
}

}  // namespace

void OutputFile::check_writable(const std::string& path) {
  std::error_code ignored;
  // Opening a pipe would wait for its reader, and closing it would end the reader's input.
  if (!fs::is_fifo(path, ignored)) const OutputFile trial(path);
}

bool OutputFile::is_standard_output(const std::string& path) {
  return is_named(STDOUT_FILENO, path.c_str());
}

/// Tries names until `take(name)` succeeds, or fails for another reason than that the name is taken.
template <class Take>
bool OutputFile::take_hidden_name(const Take& take) {
  constexpr unsigned most_writers = 256;
  for (unsigned attempt = 0; attempt == 0 || (errno == EEXIST && attempt < most_writers); ++attempt) {
    std::string name = hidden_name(target_, attempt);
    remove_if_abandoned(name);
    if (!take(name.c_str())) continue;
    hidden_name_ = std::move(name);
    unfinished_output = hidden_name_.c_str();
    return true;
  }
  return false;
}

/// Call this before the name is removed or renamed, since another writer may then take it.
std::string OutputFile::release_name() {
  const char* ours = hidden_name_.c_str();
  unfinished_output.compare_exchange_strong(ours, nullptr);
  return std::exchange(hidden_name_, {});
}

OutputFile::OutputFile(const std::string& path) : path_(path) {
  require(!path.empty(), "an output file's name is empty");
  struct stat existing {};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && is_standard_output(path)) {
    descriptor_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (exists && (!S_ISREG(existing.st_mode) || existing.st_nlink == 0)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
  } else if (exists ? access(path.c_str(), W_OK) == 0 : errno == ENOENT) {
    target_ = without_links(path);
    if (exists) require_replaceable(path, target_);
    create();
    if (descriptor_ >= 0 && exists) copy_permissions(descriptor_, existing);
  }
  if (descriptor_ >= 0) return;
  if (is_system_failure(errno)) fail();
  throw InputError(cannot_write(path, errno));
}

void OutputFile::create() {
  remove_if_abandoned(hidden_name(target_, 0));  // Early, since its disk space may be needed.
  // An O_TMPFILE can be given a name only through /proc.
  if (access("/proc/self/fd", X_OK) == 0)
    descriptor_ = open(fs::path(target_).parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  if (descriptor_ >= 0) {
    flock(descriptor_, LOCK_EX | LOCK_NB);
  } else {
    take_hidden_name([&](const char* name) { return (descriptor_ = create_locked(name)) >= 0; });
  }
}

OutputFile::~OutputFile() {
  if (!hidden_name_.empty()) unlink(release_name().c_str());
  if (descriptor_ >= 0) close(descriptor_);
}

void OutputFile::fail() const {
  throw SystemError(cannot_write(path_, errno));
}

void OutputFile::write(std::span<const std::byte> bytes) {
  const auto step = [&](std::size_t done) { return ::write(descriptor_, &bytes[done], bytes.size() - done); };
  if (!transfer_all(bytes.size(), step)) fail();
}

void OutputFile::write_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
  const auto step = [&](std::size_t done) {
    return pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
  };
  if (!transfer_all(bytes.size(), step)) fail();
}

void OutputFile::start_flush(std::uint64_t offset, std::uint64_t size_bytes) const {
  sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size_bytes),
                  SYNC_FILE_RANGE_WRITE);
}

void OutputFile::commit() {
  if (target_.empty()) {
    if (close(std::exchange(descriptor_, -1)) != 0) fail();
    return;
  }
  if (fsync(descriptor_) != 0) fail();
  // A link cannot replace a file, so the last step is a rename here too.
  const auto link = [&](const char* name) {
    const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
    return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
  };
  if (hidden_name_.empty() && !take_hidden_name(link)) fail();
  const std::string name = release_name();
  // On some network file systems locks are local, so another machine may have replaced the hidden file.
  if (!is_named(descriptor_, name.c_str()))
    throw SystemError(fmt::format("cannot write {}: another process is writing it", io::printable(path_)));
  if (rename(name.c_str(), target_.c_str()) != 0) {
    const int error = errno;
    unlink(name.c_str());
    throw SystemError(cannot_write(path_, error));
  }
  close(std::exchange(descriptor_, -1));  // It held the lock until now. fsync reported any write error.
  if (const int error = sync_folder(fs::path(target_).parent_path())) {
    throw SystemError(fmt::format("{} was written, but may not outlast a power cut: {}", io::printable(path_),
                                  std::generic_category().message(error)));
  }
}

}  // namespace equirun::store
