#pragma once

#include "lib/compute/distributed/assignment.hpp"
#include "lib/compute/distributed/device_group.hpp"

namespace equirun::distributed {

/// Consecutive parts of a round.
struct Share {
  std::size_t first = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - first; }
};

/// Some work divided among a group's devices, whose shares follow each other in order. Every rank makes the same one.
class Partition {
 public:
  /// `throughputs` has one for each global device. With TeamSplit::even, none is left out for being slow.
  Partition(DeviceGroup& group, const DivisibleWork& work, std::span<const Throughput> throughputs);

  /// The devices that have work: of all ranks, and of this rank, which may have none.
  [[nodiscard]] const std::vector<std::size_t>& globals() const { return assignment_.working; }
  [[nodiscard]] const std::vector<std::size_t>& locals() const { return locals_; }
  /// The root is the first device that has work. It does whatever only one should do.
  [[nodiscard]] bool is_root(std::size_t local) const { return group_.global_of(local) == globals().front(); }
  [[nodiscard]] unsigned root_rank() const { return ranks_.front(); }

  [[nodiscard]] Share share_of_global(std::size_t global, std::size_t round = 0) const;
  [[nodiscard]] Share share(std::size_t local) const { return share_of_global(group_.global_of(local)); }

  /// Runs `work` for the local devices that have a share; see run_concurrently.
  void for_each(const std::function<void(std::size_t local)>& work) const { run_concurrently(locals_, work); }
  /// Likewise, where `work` queues a share and returns its sums. Then replaces those by their totals over all devices.
  void all_reduce(const std::function<DeviceSums(std::size_t local)>& work) const;
  /// Broadcasts a result to the ranks that had no work.
  void broadcast_to_idle(std::span<std::byte> bytes) const;

 private:
  DeviceGroup& group_;
  Assignment assignment_;
  WorkDone done_;
  std::vector<std::size_t> locals_;
  std::vector<unsigned> ranks_;  // Those that have work.
};

}  // namespace equirun::distributed
