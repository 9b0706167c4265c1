#include "runtime/core/user_files.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace equirun::detail {

namespace fs = std::filesystem;

fs::path cache_directory(const std::optional<std::string>& chosen) {
  if (chosen) return *chosen;
  if (const char* named = std::getenv("EQUIRUN_CACHE_DIR")) return named;
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return fs::path(cache) / "equirun";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fs::path(home) / ".cache" / "equirun" : fs::path();
}

std::string hash_text(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::optional<std::string> read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  std::ostringstream contents;
  if (!(contents << file.rdbuf())) return std::nullopt;
  return std::move(contents).str();
}

std::error_code replace_file(const fs::path& path, std::string_view contents) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) return error;
  std::string temporary = path.string() + ".XXXXXX";
  const int descriptor = mkstemp(temporary.data());
  if (descriptor < 0) return {errno, std::generic_category()};
  close(descriptor);
  std::ofstream file(temporary, std::ios::binary);
  file << contents;
  file.close();
  if (file) {
    fs::rename(temporary, path, error);
  } else {
    error.assign(errno, std::generic_category());
  }
  if (error) unlink(temporary.c_str());
  return error;
}

}  // namespace equirun::detail
