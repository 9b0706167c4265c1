#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace equirun {

/// The machine's memory, or the limit of the process's control group or address space if that is less.
std::uint64_t installed_memory_bytes();

/// The least limit on memory of the groups that the file `membership` lists, as /proc/self/cgroup does, and of
/// their ancestors; or UINT64_MAX. `root` is where they are mounted.
std::uint64_t control_group_memory_bytes(const std::string& membership, const std::string& root);

/// Throws InputError if `needed_bytes` exceeds `limit_bytes`, or for a limit of 0 the machine's memory.
/// Linux grants what it does not have, and kills the process later without a word. `remark` ends the message.
void require_host_memory(std::uint64_t needed_bytes, std::uint64_t limit_bytes, std::string_view remark = {});

}  // namespace equirun
