#include "runtime/opencl/pocl_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/file.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <mutex>
#include <random>
#include <sstream>
#include <vector>

#include "runtime/core/fork.hpp"
#include "runtime/core/user_files.hpp"

namespace equirun::opencl {

namespace fs = std::filesystem;

namespace {

/// Without a cache PoCL offers no device, and with a full one it ends the process.
fs::path choose_pocl_cache() {
  const char* const named = std::getenv("POCL_CACHE_DIR");
  const char* const xdg = std::getenv("XDG_CACHE_HOME");
  const fs::path root = detail::user_cache_root();
  const bool pocl_agrees = named != nullptr ? *named != '\0' : xdg == nullptr || *xdg == '\0' || xdg == root;
  fs::path usual = named != nullptr ? named : "";
  if (usual.empty() && !root.empty()) usual = root / "pocl/kcache";
  const bool usable = !usual.empty() && detail::can_hold_libraries(usual);
  fs::path folder = usable ? usual : detail::fallback_cache_directory();
  if (!folder.empty() && !(usable && pocl_agrees)) setenv("POCL_CACHE_DIR", folder.c_str(), 1);
  return folder;
}

constexpr std::size_t name_length = 40;

/// A program's folder is named by a hash in the letters A to P, with a slash for the third.
bool is_folder_name(std::string_view name) {
  const auto is_digit = [](char letter) { return letter >= 'A' && letter <= 'P'; };
  return name.size() == name_length && name[2] == '/' &&
         std::ranges::count_if(name, is_digit) == name_length - 1;
}

std::set<std::string> folder_names() {
  std::set<std::string> names;
  std::error_code error;
  for (fs::directory_iterator outer(pocl_cache(), error), end; outer != end; outer.increment(error)) {
    const fs::path start = outer->path().filename();
    if (start.native().size() != 2) continue;
    for (fs::directory_iterator inner(*outer, error); inner != end; inner.increment(error))
      names.insert(start / inner->path().filename());
  }
  return names;
}

/// Zeros if `bytes` ends too soon.
template <class T>
T value_at(std::string_view bytes, std::size_t offset) {
  T value{};
  if (offset <= bytes.size() && sizeof value <= bytes.size() - offset)
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

/// A linker writes the table of sections last.
bool is_whole_library(std::string_view bytes) {
  const auto header = value_at<ElfW(Ehdr)>(bytes, 0);
  const auto last = value_at<ElfW(Shdr)>(bytes, header.e_shoff + (header.e_shnum - 1) * sizeof(ElfW(Shdr)));
  return bytes.starts_with(ELFMAG) && last.sh_type != SHT_NULL;
}

/// After its magic number, LLVM's bitcode is blocks. Each has a word that starts it, and then its length in words.
bool is_whole_bitcode(std::string_view bytes) {
  std::size_t end = 4;
  while ((value_at<std::uint32_t>(bytes, end) & 3) == 1)
    end += 8 + std::size_t{4} * value_at<std::uint32_t>(bytes, end + 4);
  return bytes.starts_with("BC\xC0\xDE") && end > 4 && end == bytes.size();
}

constexpr const char* checksum_attribute = "user.equirun.checksum";

/// A whole file gets a checksum when it is first seen, and must match it from then on. That is an extended attribute,
/// so it goes when another process of PoCL's replaces the file. Where the file system has none, being whole must do.
bool is_sound(const fs::path& file) {
  const std::string bytes = detail::read_file(file).value_or("");
  if (!(file.extension() == ".so" ? is_whole_library(bytes) : is_whole_bitcode(bytes))) return false;
  const std::string checksum = detail::hash_text(bytes);
  std::string stored = checksum;
  if (lgetxattr(file.c_str(), checksum_attribute, stored.data(), stored.size()) >= 0)
    return stored == checksum;
  lsetxattr(file.c_str(), checksum_attribute, checksum.data(), checksum.size(), 0);
  return true;
}

void remove_damaged_files(const std::string& name) {
  if (!is_folder_name(name) || pocl_cache().empty()) return;
  const fs::path folder = pocl_cache() / name;
  const int lock = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (lock < 0) return;
  flock(lock, LOCK_EX);  // Or a slower process could remove a file that PoCL has just made again.
  std::error_code error;
  std::vector<fs::path> damaged;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const fs::path& file = entry->path();
    if ((file.extension() == ".so" || file.filename() == "program.bc") && !is_sound(file))
      damaged.push_back(file);
  }
  for (const fs::path& file : damaged) fs::remove(file, error);
  flock(lock, LOCK_UN);  // A child that was forked meanwhile shares it.
  close(lock);
}

/// Now, and again at exit: PoCL adds files as late as a kernel's launch, and those too need their checksums.
void check_folder(const std::string& name) {
  remove_damaged_files(name);
  static std::mutex mutex;
  static auto& names = *new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  if (names.empty()) {
    static_cast<void>(std::atexit([] {
      if (detail::is_forked()) return;
      const std::scoped_lock last(mutex);
      std::ranges::for_each(names, remove_damaged_files);
    }));
  }
  names.insert(name);
}

}  // namespace

const fs::path& pocl_cache() {
  static const auto& folder = *new fs::path(choose_pocl_cache());  // Never freed, since it is used at exit.
  return folder;
}

void repair_pocl_folder(std::string_view binary) {
  // The name is in the header, whose layout depends on PoCL's version.
  const std::string_view header = binary.substr(0, 128);
  for (std::size_t start = 0; start < header.size(); ++start) {
    if (const std::string name(header.substr(start, name_length)); is_folder_name(name))
      return check_folder(name);
  }
}

// A note is a line with the salt and the folders' names, and then that line's checksum.
PoclSourceBuild::PoclSourceBuild(std::string_view identity)
    : note_(pocl_cache() / "equirun" / detail::hash_text(identity)), before_(folder_names()) {
  const std::string note = detail::read_file(note_).value_or("");
  const std::string line = note.substr(0, note.find('\n'));
  if (note == line + '\n' + detail::hash_text(line)) {
    std::istringstream words(line);
    words >> salt_;
    for (std::string name; words >> name;) noted_.insert(name);
    std::ranges::for_each(noted_, check_folder);
  } else {
    std::random_device random;
    salt_ = std::to_string(std::uniform_int_distribution<std::uint64_t>()(random));
  }
}

void PoclSourceBuild::record() {
  std::vector<std::string> appeared;
  std::ranges::set_difference(folder_names(), before_, std::back_inserter(appeared));
  std::erase_if(appeared, std::not_fn(is_folder_name));
  if (appeared.empty()) return;
  std::ranges::for_each(appeared, check_folder);
  noted_.insert(appeared.begin(), appeared.end());
  const std::string line = fmt::format("{} {}", salt_, fmt::join(noted_, " "));
  static_cast<void>(detail::replace_file(note_, line + '\n' + detail::hash_text(line)));
}

}  // namespace equirun::opencl
