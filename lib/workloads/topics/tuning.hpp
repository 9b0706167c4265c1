// The tuning parameters that device/geometry.cpp reads.
#pragma once

#include "lib/compute/tuning.hpp"

namespace equirun::topics::tunable {

inline constexpr TuningParameter chunk_bytes{
    "topics.bunch_bytes", Shape::cpu, {4096, 8192, 16384, 32768}, 8192};
inline constexpr TuningParameter runs_per_core{"topics.runs_per_core", Shape::cpu, {4, 8, 32, 128}, 32};
inline constexpr TuningParameter group_size{"topics.group_size", Shape::gpu, {32, 64, 128, 256, 512}, 128};
inline constexpr TuningParameter pairs_at_once{"topics.pairs_at_once", Shape::gpu, {1, 2, 4}, 2};

}  // namespace equirun::topics::tunable
