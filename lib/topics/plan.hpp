#pragma once

#include <cstdint>
#include <equirun/runtime/device.hpp>
#include <vector>

#include "lib/topics/layout.hpp"

namespace equirun::topics {

/// The device memory for one batch, in elements.
struct BatchSize {
  std::size_t documents = 0;
  SideSize by_word;
  SideSize by_document;
  SideSize held_out;
};

/// Whole shards in batches, each of which is launched as one. It never changes a bit of the result.
struct Plan {
  std::vector<Layout> batches;
  /// Room on the device: one for each batch, or one that the batches take in turn.
  std::vector<BatchSize> rooms;
  std::size_t resident_shards = 0;

  [[nodiscard]] bool resident() const { return rooms.size() == batches.size(); }
};

/// Keeps as many shards on the device as fit. If not even one does, the error names the least memory that
/// works.
Plan make_plan(const Device& device, const Problem& problem, std::span<const Shard> shards, Schedule schedule,
               std::size_t columns);

}  // namespace equirun::topics
