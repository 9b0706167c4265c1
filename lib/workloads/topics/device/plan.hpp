#pragma once

#include <cstdint>
#include <equirun/runtime/device.hpp>
#include <vector>

#include "lib/workloads/topics/device/layout.hpp"

namespace equirun::topics {

/// The shards of a corpus, in blocks that no batch may straddle.
struct Division {
  /// The counts override what the corpus would give.
  Division(const Problem& problem, std::size_t shard_count, std::size_t block_count);
  Division(std::vector<Shard> some, std::vector<std::size_t> ends)
      : shards(std::move(some)), block_ends(std::move(ends)) {}

  /// Where the blocks end, in documents.
  [[nodiscard]] std::vector<std::size_t> document_ends() const;

  std::vector<Shard> shards;
  /// In shards. Methods that store shares update the words after each block; the others have one.
  std::vector<std::size_t> block_ends;
};

/// What one device of a team takes on.
struct Portion {
  Division division;  ///< Its own shards. They are neighbours within a block, which may have none.
  bool alone = true;
  bool leads = true;             ///< It is the one that keeps the sums from block to block.
  std::size_t host_sharers = 1;  ///< The devices that divide the host's memory among them.
};

/// Device memory that a method wants besides its batches.
struct Demand {
  std::uint64_t bytes = 0;
  std::uint64_t optional_bytes = 0;  ///< It is faster with these.
};

/// Whole shards in batches, each of which is launched as one, and where they lie. It never changes a bit of the result.
struct Plan {
  struct Batch {
    Layout layout;
    PerPiece<std::size_t> sizes;
    bool resident = true;  ///< Otherwise it waits on the host for its turn in one of the shared rooms.
  };

  std::vector<Batch> batches;
  std::vector<std::size_t> block_ends;  ///< In batches.
  std::size_t shared_rooms = 0;
  PerPiece<std::size_t> room{};
  bool on_disk = false;  ///< Where the batches wait.
  std::size_t resident_shards = 0;
  std::uint64_t optional_bytes = 0;  ///< As many of the demand's as were granted.
};

/// Keeps as many shards on the device as fit. If not even one does, the error names the least memory that
/// works.
Plan make_plan(const Device& device, const Problem& problem, const Portion& portion, Schedule schedule,
               Demand demand);

/// Throws DeviceError if the device's buffers are too small for any.
Parting choose_parting(const DeviceInfo& info, const Problem& problem);

}  // namespace equirun::topics
