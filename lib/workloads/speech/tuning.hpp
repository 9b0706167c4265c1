// The tuning parameters of the network on a device.
#pragma once

#include "lib/compute/tuning.hpp"

namespace equirun::speech::tunable {

/// The memory of a micro-batch.
inline constexpr TuningParameter slice_mib_per_core{
    "speech.slice_mib_per_core", Shape::cpu, {2, 4, 8, 16, 32}, 8};
inline constexpr TuningParameter spectra_group_size{
    "speech.spectra_group_size", Shape::gpu, {32, 64, 128, 256}, 64};

}  // namespace equirun::speech::tunable
