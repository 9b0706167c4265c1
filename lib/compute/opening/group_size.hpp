// Some drivers, such as Mali's and Adreno's, allow a kernel a smaller group the more registers it needs.
// Host code plans around a size of group before its kernels are built, so one size must suit them all.
#pragma once

#include "lib/compute/source.hpp"

namespace equirun::opening {

Source group_probe_source(const KernelTarget& target, std::size_t group_size);

/// Lowers `info.max_group_size` to that of a kernel with the most registers, and to any that $EQUIRUN_FORCE gives.
void fit_group_size(DeviceInfo& info, const DeviceOptions& options);

}  // namespace equirun::opening
