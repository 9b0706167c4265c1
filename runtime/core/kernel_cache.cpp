#include "runtime/core/kernel_cache.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace equirun::detail {

namespace fs = std::filesystem;

namespace {

fs::path default_directory() {
  if (const char* chosen = std::getenv("EQUIRUN_CACHE_DIR")) return chosen;
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return fs::path(cache) / "equirun";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fs::path(home) / ".cache" / "equirun" : fs::path();
}

// An entry is this line and then the binary. Drivers can crash on a damaged one, so it is checked first.
std::string seal(const std::string& key, const std::string& binary) {
  return key + ' ' + KernelCache::key(binary) + '\n';
}

}  // namespace

KernelCache::KernelCache(const std::optional<std::string>& directory)
    : directory_(directory ? fs::path(*directory) : default_directory()) {}

std::string KernelCache::key(std::string_view identity) {
  const XXH128_hash_t hash = XXH3_128bits(identity.data(), identity.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::optional<std::string> KernelCache::find(const std::string& key) const {
  if (!enabled()) return std::nullopt;
  std::ifstream file(directory_ / key, std::ios::binary);
  std::string first_line;
  std::ostringstream rest;
  if (!std::getline(file, first_line) || !(rest << file.rdbuf())) return std::nullopt;
  std::string binary = std::move(rest).str();
  if (first_line + '\n' != seal(key, binary)) return std::nullopt;
  return binary;
}

void KernelCache::store(const std::string& key, const std::string& binary) const {
  if (!enabled() || binary.empty()) return;
  std::error_code error;
  fs::create_directories(directory_, error);
  std::string temporary = directory_ / (key + ".XXXXXX");
  const int descriptor = mkstemp(temporary.data());
  if (descriptor < 0) return;
  close(descriptor);
  std::ofstream file(temporary, std::ios::binary);
  file << seal(key, binary) << binary;
  file.close();
  if (file) fs::rename(temporary, directory_ / key, error);
  if (!file || error) fs::remove(temporary, error);
}

}  // namespace equirun::detail
