#pragma once

#include <equirun/host_array.hpp>
#include <equirun/runtime/device.hpp>
#include <initializer_list>

#include "lib/workloads/topics/device/plan.hpp"

namespace equirun::topics {

/// The tasks of one launch, which must be too short for a display's watchdog. In the gpu shape they fill whole groups.
struct LaunchRange {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  std::uint32_t longest = 0;
  std::size_t pairs = 0;
};

struct LaunchLimits {
  LaunchLimits(const Device& device, const Variant& variant);

  [[nodiscard]] std::vector<LaunchRange> cut(std::span<const Task> tasks) const;

  std::size_t tasks_per_group;
  std::size_t pairs;  ///< Of a whole launch.
  /// cvb and cvb0 take a document's pairs sequentially, so a GPU does at most this many of them in a launch. Longer
  /// documents get ranges of their own.
  std::uint32_t doc_pairs = UINT32_MAX;
};

/// Counts the documents that are too long for one launch.
std::size_t long_documents(const Problem& problem, const LaunchLimits& limits);

/// The size of the statistics that those documents carry from one launch to the next.
std::size_t carried_bytes(const Variant& variant);

/// The tasks and entries of one pass, by word or by document, in device memory.
struct Side {
  In<Task> tasks;
  In<Entry> entries;
  std::span<const LaunchRange> ranges;
};

/// A batch while it is on the device.
struct BatchView {
  template <class T>
  [[nodiscard]] Out<T> as(BatchArray array) const {
    return Out<T>(arrays[array].region());
  }
  [[nodiscard]] Side side(BatchArray tasks, BatchArray entries) const {
    return {as<Task>(tasks), as<Entry>(entries), ranges[tasks]};
  }

  const Layout& layout;
  const PerArray<std::vector<LaunchRange>>& ranges;
  PerArray<Out<std::byte>> arrays;
};

/// Keeps each batch where the plan says, and streams those that are not resident through the device.
class Batches {
 public:
  using Arrays = std::initializer_list<BatchArray>;
  using Work = std::function<void(const BatchView&)>;

  Batches(Device& device, const Problem& problem, const Plan& plan, LaunchLimits limits);
  Batches(const Batches&) = delete;
  Batches& operator=(const Batches&) = delete;
  ~Batches();

  /// Calls `work` to queue the launches for each batch from `first` up to `end`. For a streamed batch, the arrays in
  /// `uses` are uploaded before, and those in `changes` downloaded after. Transfers overlap other batches' launches.
  void for_each(std::size_t first, std::size_t end, Arrays uses, Arrays changes, const Work& work);
  void for_each(Arrays uses, Arrays changes, const Work& work) {
    for_each(0, storage_.size(), uses, changes, work);
  }

  /// Rows of a table, numbered across all the batches.
  void read(BatchArray array, std::size_t first, std::span<std::byte> rows);
  void write(BatchArray array, std::size_t first, std::span<const std::byte> rows);

  [[nodiscard]] std::uint64_t disk_bytes() const { return disk_.size(); }

 private:
  using Buffers = PerArray<Buffer<std::byte>>;

  struct Storage {
    PerArray<std::size_t> sizes{};  // The actual sizes; the plan's are upper bounds.
    PerArray<std::vector<LaunchRange>> ranges;
    Buffers buffers;                         // If it is resident.
    HostBuffer memory;                       // If it is streamed from memory.
    PerArray<std::span<std::byte>> on_host;  // In `memory`, or in the file.
    Event downloaded;                        // Its last download is complete.
  };

  struct StagingSet {
    Buffers buffers;
    Storage* occupant = nullptr;
    Event drained;  // The occupant no longer needs these buffers.
  };

  Buffers allocate(const PerArray<std::size_t>& sizes);
  void allocate_on_host(const std::string& scratch_folder);
  void build(std::size_t index, unsigned threads);
  void release(std::span<const std::byte> bytes) const;
  void drain(StagingSet& set) const;
  template <class Bytes, class Copy>
  void copy_rows(BatchArray array, std::size_t first, Bytes rows, const Copy& copy);

  Device& device_;
  const Plan& plan_;
  LaunchLimits limits_;
  Geometry geometry_;
  Buffers shared_;
  HostArray<std::byte> disk_;
  std::vector<Storage> storage_;
  std::vector<StagingSet> staging_;
  std::size_t next_set_ = 0;
};

}  // namespace equirun::topics
