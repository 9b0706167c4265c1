#pragma once

#include <cstdint>
#include <equirun/runtime/device.hpp>
#include <vector>

#include "lib/workloads/topics/device/layout.hpp"

namespace equirun::topics {

/// The shards of a corpus, in blocks that no batch may straddle.
struct Division {
  /// Counts other than 0 override the automatic choice.
  Division(const Problem& problem, std::size_t shard_count, std::size_t block_count);
  Division(std::vector<Shard> some, std::vector<std::size_t> ends)
      : shards(std::move(some)), block_ends(std::move(ends)) {}

  /// Where the blocks end, in documents.
  [[nodiscard]] std::vector<std::size_t> document_ends() const;

  std::vector<Shard> shards;
  /// In shards. Methods that store shares update the words after each block; the others have one.
  std::vector<std::size_t> block_ends;
};

/// One device's part of a team's work.
struct Portion {
  Division division;  ///< Its shards: a contiguous range of each block, possibly empty.
  bool alone = true;
  bool is_root = true;           ///< This device keeps the sums from block to block.
  std::size_t host_sharers = 1;  ///< The devices that divide the host's memory among them.
};

/// Device memory that a method wants besides its batches.
struct Demand {
  std::uint64_t bytes = 0;
  std::uint64_t optional_bytes = 0;  ///< Not required, but faster.
};

/// Groups the shards into batches, which are launched as one, and says where each is kept. No result depends on it.
struct Plan {
  struct Batch {
    Layout layout;
    PerArray<std::size_t> sizes;
    bool resident = true;  ///< Otherwise it is streamed from the host through a staging set.
  };

  std::vector<Batch> batches;
  std::vector<std::size_t> block_ends;  ///< In batches.
  std::size_t staging_sets = 0;
  PerArray<std::size_t> largest{};  ///< Of any batch, and so the sizes of a staging set.
  bool on_disk = false;             ///< The streamed batches are kept in a file.
  std::size_t resident_shards = 0;
  std::uint64_t optional_bytes = 0;  ///< How much of the demand's optional memory was granted.
};

/// Keeps as many shards on the device as fit. If none does, the error names the least memory that works.
Plan make_plan(const Device& device, const Problem& problem, const Portion& portion, Schedule schedule,
               Demand demand);

/// Throws DeviceError if the word tables need too many buffers.
TableSplit choose_table_split(const DeviceInfo& info, const Problem& problem);

}  // namespace equirun::topics
