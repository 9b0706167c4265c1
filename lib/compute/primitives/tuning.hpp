// The tuning parameters that programs.cpp and matrix/plan.cpp read.
#pragma once

#include "lib/compute/tuning.hpp"

namespace equirun::primitives::tunable {

inline constexpr TuningParameter chunks_per_core{
    "primitives.stretches_per_core", Shape::cpu, {1, 2, 4, 16}, 4};
inline constexpr TuningParameter group_size{"primitives.group_size", Shape::gpu, {64, 128, 256}, 256};
inline constexpr TuningParameter groups_per_unit{
    "primitives.groups_per_unit", Shape::gpu, {2, 4, 8, 16, 32}, 8};
/// Narrower sub-groups go unused. Intel's would hold to 8 lanes the kernels that have registers for 16 or 32.
inline constexpr TuningParameter least_sub_group{
    "primitives.least_sub_group", Shape::gpu, {4, 16}, 4, {.intel = 16}};
inline constexpr TuningParameter histogram_group_size{
    "histogram.group_size", Shape::gpu, {256, 512, 1024}, 256, {.nvidia = 1024, .intel = 512}};
inline constexpr TuningParameter histogram_groups_per_unit{
    "histogram.groups_per_unit", Shape::gpu, {1, 2, 4, 8}, 2};
inline constexpr TuningParameter sort_bucket_kib{"sort.bucket_kib", Shape::cpu, {16, 32, 64, 128, 256}};
inline constexpr TuningParameter sort_group_size{
    "sort.group_size", Shape::gpu, {128, 256, 320, 384, 512}, 256, {.nvidia = 320}};
inline constexpr TuningParameter sort_bytes_per_item{
    "sort.bytes_per_item", Shape::gpu, {32, 64, 96, 128}, 64, {.nvidia = 128}};
inline constexpr TuningParameter matrix_block_kib{"matrix.block_kib", Shape::cpu, {64, 128, 256, 512}, 512};
inline constexpr TuningParameter matrix_strip_bytes{
    "matrix.strip_bytes", Shape::cpu, {512, 768, 1152, 1536, 2048}, 1152};
inline constexpr TuningParameter matrix_tile_rows{
    "matrix.most_tile_rows", Shape::gpu, {32, 64, 96, 128}, 64, {.nvidia = 128}};
/// Of the tile of 64 by 64. At 16, AMD's compiler loads every step ahead, and runs out of registers.
inline constexpr TuningParameter matrix_tile_depth{
    "matrix.tile_depth", Shape::gpu, {8, 16}, 8, {.nvidia = 16}};

}  // namespace equirun::primitives::tunable
