#include "runtime/core/kernel_cache.hpp"

#include "runtime/core/user_files.hpp"

namespace equirun::detail {

namespace {

// An entry is this line and then the binary. Drivers can crash on a damaged one, so it is checked first.
std::string seal(const std::string& key, std::string_view binary) {
  return key + ' ' + hash_text(binary) + '\n';
}

}  // namespace

KernelCache::KernelCache(const std::optional<std::string>& directory)
    : directory_(cache_directory(directory)) {}

std::optional<std::string> KernelCache::find(const std::string& key) const {
  const std::optional<std::string> entry = enabled() ? read_file(directory_ / key) : std::nullopt;
  if (!entry) return std::nullopt;
  std::string binary = entry->substr(entry->find('\n') + 1);
  if (!entry->starts_with(seal(key, binary))) return std::nullopt;
  return binary;
}

void KernelCache::store(const std::string& key, const std::string& binary) const {
  if (enabled() && !binary.empty())
    static_cast<void>(replace_file(directory_ / key, seal(key, binary) + binary));
}

}  // namespace equirun::detail
