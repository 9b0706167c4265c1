#pragma once

#include <cstdint>
#include <string_view>

namespace equirun {

std::uint64_t installed_memory_bytes();

/// Throws InputError if `needed_bytes` exceeds `limit_bytes`, or for a limit of 0 the machine's memory.
/// Linux grants what it does not have, and kills the process later without a word. `remark` ends the message.
void require_host_memory(std::uint64_t needed_bytes, std::uint64_t limit_bytes, std::string_view remark = {});

}  // namespace equirun
