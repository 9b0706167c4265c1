#include "runtime/core/user_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace equirun::detail {

namespace fs = std::filesystem;

namespace {

std::error_code last_error() {
  return {errno, std::generic_category()};
}

/// Fails with EBUSY while another writer holds the lock. On a file system without locks, two writers may corrupt
/// the file, which its checksum then shows.
int open_locked(const std::string& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0644);
  if (descriptor < 0) return -1;
  const bool taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // The last holder may have renamed it between our opening and our locking it.
  struct stat locked {};
  struct stat named {};
  if (!taken && fstat(descriptor, &locked) == 0 && stat(path.c_str(), &named) == 0 &&
      locked.st_ino == named.st_ino)
    return descriptor;
  close(descriptor);
  errno = EBUSY;
  return -1;
}

bool overwrite(int descriptor, std::string_view contents) {
  if (ftruncate(descriptor, 0) != 0) return false;
  while (!contents.empty()) {
    const ssize_t written = write(descriptor, contents.data(), contents.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) contents.remove_prefix(written);
  }
  return fsync(descriptor) == 0;
}

}  // namespace

fs::path user_cache_root() {
  // A relative one is invalid by XDG's rules, and would leave a cache in every working folder.
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache == '/') return cache;
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fs::path(home) / ".cache" : fs::path();
}

fs::path cache_directory(const std::optional<std::string>& chosen) {
  if (chosen) return *chosen;
  if (const char* named = std::getenv("EQUIRUN_CACHE_DIR")) return named;
  const fs::path root = user_cache_root();
  return root.empty() ? root : root / "equirun";
}

bool can_hold_libraries(const fs::path& folder) {
  constexpr std::uint64_t least_room = 16 << 20;
  std::error_code error;
  fs::path nearest = fs::absolute(folder, error);
  while (nearest.has_relative_path() && !fs::exists(fs::symlink_status(nearest, error)))
    nearest = nearest.parent_path();
  struct statvfs disk {};
  return fs::is_directory(nearest, error) && access(nearest.c_str(), W_OK | X_OK) == 0 &&
         statvfs(nearest.c_str(), &disk) == 0 && (disk.f_flag & ST_NOEXEC) == 0 &&
         (disk.f_blocks == 0 || std::uint64_t{disk.f_bavail} * disk.f_frsize >= least_room);
}

fs::path fallback_cache_directory() {
  const char* chosen = std::getenv("TMPDIR");
  for (const fs::path root : {chosen != nullptr ? chosen : "", "/tmp", "/var/tmp"}) {
    if (!root.is_absolute() || !can_hold_libraries(root)) continue;
    fs::path folder = root / fmt::format("equirun-cache-{}", geteuid());
    mkdir(folder.c_str(), 0700);
    // Whoever else could write there could have us run their code.
    struct stat made {};
    if (lstat(folder.c_str(), &made) == 0 && S_ISDIR(made.st_mode) && made.st_uid == geteuid() &&
        (made.st_mode & 0777) == 0700)
      return folder;
  }
  return {};
}

std::string hash_text(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::optional<std::string> read_file(const fs::path& path) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return std::nullopt;  // A pipe would wait for ever.
  const std::ifstream file(path, std::ios::binary);
  std::ostringstream contents;
  if (!(contents << file.rdbuf())) return std::nullopt;
  return std::move(contents).str();
}

std::error_code replace_file(const fs::path& path, std::string_view contents) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) return error;
  // The temporary name is fixed, so that the next writer reuses a file that a killed one left.
  const std::string part = path.string() + ".part";
  const int descriptor = open_locked(part);
  if (descriptor < 0) return last_error();
  rmdir(path.c_str());  // A rename cannot put a file in the place of a folder.
  if (!overwrite(descriptor, contents) || rename(part.c_str(), path.c_str()) != 0) {
    error = last_error();
    unlink(part.c_str());
  }
  close(descriptor);
  return error;
}

CacheEntry::CacheEntry(const std::optional<std::string>& chosen, const std::string& name)
    : path_(cache_directory(chosen)) {
  if (!is_off()) path_ /= name;
}

/// The file is this line and then the contents. Drivers can crash on a damaged binary, so it has a checksum.
std::string CacheEntry::header_of(std::string_view contents) const {
  return path_.filename().string() + ' ' + hash_text(contents) + '\n';
}

std::optional<std::string> CacheEntry::read() const {
  const std::optional<std::string> file = read_file(path_);
  if (!file) return std::nullopt;
  std::string contents = file->substr(file->find('\n') + 1);
  if (!file->starts_with(header_of(contents))) return std::nullopt;
  return contents;
}

void CacheEntry::write(const std::string& contents) const {
  if (!is_off()) static_cast<void>(replace_file(path_, header_of(contents) + contents));
}

}  // namespace equirun::detail
