// The only arithmetic between devices: adding 64-bit integers, which gives the same bits in any order.
#pragma once

#include "lib/compute/distributed/roster.hpp"

namespace equirun::team {

/// Few enough for several devices' to meet in a cache, and enough to hide a transfer's latency.
constexpr std::size_t chunk_sums = 1 << 18;

/// A device's sums. All devices have the same number in all, but may cut them into other buffers.
struct Offer {
  std::size_t seat = 0;
  std::vector<Out<std::int64_t>> sums;
  Event
      ready;  ///< From mark(). Work queued after it must leave the sums alone, and runs beside the transfers.
};

/// Replaces each sum by its total over the `offers` of all of `group`. Work that is queued afterwards sees the totals.
/// The sums travel in chunks, so that one is added or crosses the network while others come and go.
void exchange(Roster& roster, Group& group, std::span<const Offer> offers);

}  // namespace equirun::team
