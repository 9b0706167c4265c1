#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace equirun {

/// The machine's memory, or the limit of the process's control group or address space if that is less.
std::uint64_t installed_memory_bytes();

/// The lowest memory limit of the listed cgroups and their ancestors, or UINT64_MAX. `membership` is a file like
/// /proc/self/cgroup, and `root` is where the cgroups are mounted.
std::uint64_t control_group_memory_bytes(const std::string& membership, const std::string& root);

/// Throws InputError if `needed_bytes` exceeds `limit_bytes`, or for a limit of 0 the machine's memory.
/// Linux would overcommit, and kill the process later without a message. `remark` ends the message.
void require_host_memory(std::uint64_t needed_bytes, std::uint64_t limit_bytes, std::string_view remark = {});

}  // namespace equirun
