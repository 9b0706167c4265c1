// The tuning parameters that device/device_engine.cpp reads.
#pragma once

#include "lib/compute/tuning.hpp"

namespace equirun::artmap::tunable {

inline constexpr TuningParameter piece_mib_per_core{
    "artmap.piece_mib_per_core", Shape::cpu, {1, 2, 4, 8, 16}, 4};
inline constexpr TuningParameter group_size{"artmap.group_size", Shape::gpu, {32, 64, 128, 256}};

}  // namespace equirun::artmap::tunable
