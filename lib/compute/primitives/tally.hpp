// The host's side of tally.cl.
#pragma once

#include "lib/compute/primitives/launcher.hpp"

namespace equirun::primitives {

/// How many tables of `bins` are worth clearing and merging to count `values`, within `spare_bytes`.
std::size_t tally_copies(const Launcher& launcher, std::size_t values, std::size_t bins,
                         std::uint64_t spare_bytes);

/// The most groups that may count into `copies` tables.
std::size_t tally_groups(const Launcher& launcher, std::size_t values, std::size_t copies);

/// Adds up the copies in `tables`. `sums` may be the first of them.
void histogram_merge(Launcher& launcher, In<u32> tables, Out<u32> sums);

}  // namespace equirun::primitives
