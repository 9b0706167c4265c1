// Preloaded into the command, this counts the calls that change files under $DISK, lists them in $DISK_LOG, and
// spoils number $DISK_FAULT_AT, from 1. By $DISK_FAULT the process is "killed", the disk is "full" from then on,
// that one call is "broken", or all writes from then on are "short". With $DISK_LIKE_NFS, every file needs a name.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

using Path = std::array<char, 4096>;

const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Path path_of(int descriptor) {
  std::array<char, 32> link{};
  std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", descriptor);
  Path path{};
  if (readlink(link.data(), path.data(), path.size() - 1) < 0) path[0] = '\0';
  return path;
}

void log_call(const char* call, const char* path) {
  const long log = syscall(SYS_openat, AT_FDCWD, variable("DISK_LOG"), O_WRONLY | O_CREAT | O_APPEND, 0666);
  if (log < 0) return;
  dprintf(static_cast<int>(log), "%s %s\n", call, path);
  syscall(SYS_close, log);
}

/// The fault that this call is to have, if any.
std::string_view fault_of(const char* call, const char* path) {
  const std::string_view disk = variable("DISK");
  if (disk.empty() || !std::string_view(path).starts_with(disk)) return {};
  log_call(call, path);
  static std::atomic<long> calls = 0;
  const long number = ++calls;
  const long spoilt = std::strtol(variable("DISK_FAULT_AT"), nullptr, 10);
  const std::string_view fault = variable("DISK_FAULT");
  return number == spoilt || (number > spoilt && fault != "broken") ? fault : "";
}

bool fails(std::string_view fault) {
  if (fault == "killed") kill(getpid(), SIGKILL);
  if (fault != "full" && fault != "broken") return false;
  errno = fault == "full" ? ENOSPC : EIO;
  return true;
}

template <class... Arguments>
int spoil(const char* call, const char* path, long number, Arguments... arguments) {
  return fails(fault_of(call, path)) ? -1 : static_cast<int>(syscall(number, arguments...));
}

/// Even a write that fails leaves its first half.
ssize_t spoil_write(long number, int descriptor, const void* bytes, std::size_t size, off_t offset) {
  const std::string_view fault = fault_of("write", path_of(descriptor).data());
  const ssize_t written = syscall(number, descriptor, bytes, fault.empty() ? size : (size + 1) / 2, offset);
  return fails(fault) ? -1 : written;
}

}  // namespace

// The labels keep these clear of the headers' own declarations, which may be inline.
ssize_t failing_write(int descriptor, const void* bytes, std::size_t size) __asm__("write");
ssize_t failing_pwrite(int descriptor, const void* bytes, std::size_t size, off_t offset) __asm__("pwrite");
int failing_open(const char* path, int flags, ...) __asm__("open");
int failing_close(int descriptor) __asm__("close");
int failing_fsync(int descriptor) __asm__("fsync");
int failing_ftruncate(int descriptor, off_t size) __asm__("ftruncate");
int failing_fallocate(int descriptor, off_t offset, off_t size) __asm__("posix_fallocate");
int failing_rename(const char* from, const char* to) __asm__("rename");
int failing_linkat(int from_folder, const char* from, int to_folder, const char* to,
                   int flags) __asm__("linkat");

ssize_t failing_write(int descriptor, const void* bytes, std::size_t size) {
  return spoil_write(SYS_write, descriptor, bytes, size, 0);
}

ssize_t failing_pwrite(int descriptor, const void* bytes, std::size_t size, off_t offset) {
  return spoil_write(SYS_pwrite64, descriptor, bytes, size, offset);
}

int failing_open(const char* path, int flags, ...) {
  const bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
  if (!nameless && (flags & O_CREAT) == 0)
    return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags));
  if (nameless && *variable("DISK_LIKE_NFS") != '\0') {
    errno = EOPNOTSUPP;
    return -1;
  }
  std::va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  return spoil("create", path, SYS_openat, AT_FDCWD, path, flags, mode);
}

int failing_close(int descriptor) {
  const bool written = (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
  const std::string_view fault = written ? fault_of("close", path_of(descriptor).data()) : "";
  const long status = syscall(SYS_close, descriptor);
  return fails(fault) ? -1 : static_cast<int>(status);
}

int failing_fsync(int descriptor) {
  return spoil("fsync", path_of(descriptor).data(), SYS_fsync, descriptor);
}

int failing_ftruncate(int descriptor, off_t size) {
  return spoil("ftruncate", path_of(descriptor).data(), SYS_ftruncate, descriptor, size);
}

int failing_fallocate(int descriptor, off_t offset, off_t size) {
  return spoil("fallocate", path_of(descriptor).data(), SYS_fallocate, descriptor, 0, offset, size) == 0
             ? 0
             : errno;
}

int failing_rename(const char* from, const char* to) {
  return spoil("rename", to, SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0);
}

int failing_linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) {
  return spoil("link", to, SYS_linkat, from_folder, from, to_folder, to, flags);
}
