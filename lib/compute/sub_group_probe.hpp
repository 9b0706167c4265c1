#pragma once

#include "lib/compute/source.hpp"

namespace equirun {

Source sub_group_probe_source(const KernelTarget& target, std::size_t max_group_size);

/// Whether those sub-groups build on the device, and give the known answers.
bool sub_groups_work(Device& device, SubGroups sub_groups);

}  // namespace equirun
