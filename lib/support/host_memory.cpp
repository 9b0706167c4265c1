#include "lib/support/host_memory.hpp"

#include <unistd.h>

#include "lib/support/arithmetic.hpp"
#include "lib/support/require.hpp"

namespace equirun {

std::uint64_t installed_memory_bytes() {
  static const auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes;
}

void require_host_memory(std::uint64_t needed_bytes, std::uint64_t limit_bytes, std::string_view remark) {
  constexpr std::uint64_t mib = 1 << 20;
  const std::uint64_t available = limit_bytes != 0 ? limit_bytes : installed_memory_bytes();
  require(needed_bytes <= available, "this needs at least {}M of host memory, but {} {}M{}",
          divide_up(needed_bytes, mib), limit_bytes != 0 ? "--host-memory is" : "the machine has",
          available / mib, remark);
}

}  // namespace equirun
