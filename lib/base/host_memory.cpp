#include "lib/base/host_memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "lib/base/arithmetic.hpp"
#include "lib/base/require.hpp"

namespace equirun {

std::uint64_t control_group_memory_bytes(const std::string& membership, const std::string& root) {
  std::uint64_t least = UINT64_MAX;
  std::ifstream groups(membership);
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const bool version_2 = controllers.empty();
    if (!version_2 && controllers != "memory") continue;
    // In a container, the path may be the host's, with the group itself mounted at the root.
    for (;; path.resize(path.rfind('/'))) {
      std::ifstream file(version_2 ? root + path + "/memory.max"
                                   : fmt::format("{}/memory{}/memory.limit_in_bytes", root, path));
      if (std::uint64_t limit = 0; file >> limit) least = std::min(least, limit);
      if (!path.starts_with('/')) break;
    }
  }
  return least;
}

std::uint64_t installed_memory_bytes() {
  static const std::uint64_t bytes = [] {
    rlimit address_space{RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &address_space);
    return std::min<std::uint64_t>(
        {static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
         control_group_memory_bytes("/proc/self/cgroup", "/sys/fs/cgroup"), address_space.rlim_cur});
  }();
  return bytes;
}

void require_host_memory(std::uint64_t needed_bytes, std::uint64_t limit_bytes, std::string_view remark) {
  constexpr std::uint64_t mib = 1 << 20;
  const std::uint64_t available = limit_bytes != 0 ? limit_bytes : installed_memory_bytes();
  const bool in_kib = available < 16 * mib && available % mib != 0;  // Rounding would misstate a small limit.
  const auto [unit, suffix] = in_kib ? std::pair(mib / 1024, 'K') : std::pair(mib, 'M');
  require(needed_bytes <= available, "this needs at least {}{} of host memory, but {} {}{}{}",
          divide_up(needed_bytes, unit), suffix,
          limit_bytes != 0 ? OPTION("host_memory") " is" : "the machine has", available / unit, suffix,
          remark);
}

}  // namespace equirun
