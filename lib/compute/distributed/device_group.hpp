#pragma once

#include <equirun/team.hpp>
#include <functional>
#include <map>

#include "lib/compute/distributed/communicator.hpp"

namespace equirun::distributed {

/// One device's input to an all-reduce. Each device has the same number of sums, but may hold them in other buffers.
struct DeviceSums {
  std::size_t local = 0;
  std::vector<Out<std::int64_t>> views;
  /// From Device::mark(). Work queued after it runs beside the transfers, and must leave the sums alone.
  Event ready;
};

/// One pass over some work, for the report of what each device did.
struct WorkDone {
  std::vector<double> shares;  ///< By global device.
  std::vector<double> speeds;  ///< Likewise; empty unless they were measured.
  double weight = 1;           ///< In the means over all passes.
};

/// The state of a Team. A global device is an index into `members`, and a local device is one into `devices`.
class DeviceGroup {
 public:
  DeviceGroup(std::vector<Device> own, const Ranks& all, TeamSplit how);

  [[nodiscard]] World& world() const { return ranks.internals(); }
  [[nodiscard]] std::size_t global_of(std::size_t local) const { return first_global_ + local; }
  [[nodiscard]] std::vector<std::size_t> locals() const;

  /// Replaces each sum by its total over the devices that the ranks of `across` pass. Work queued afterwards sees the
  /// totals. This is the only arithmetic between devices, and integers give the same bits in any order.
  /// Chunks are pipelined: one is added or crosses the network while others move to and from the devices.
  void all_reduce(Communicator& across, std::span<const DeviceSums> all);

  /// The measured time of an all-reduce of so many bytes among all devices. Every rank calls this, and gets the same.
  double exchange_seconds(std::uint64_t bytes);

  /// Updates the members' shares and speeds.
  void record(const WorkDone& done);

  std::vector<Device> devices;
  const Ranks ranks;
  const TeamSplit split;
  std::vector<TeamMember> members;

 private:
  /// Pinned memory for a device's transfers. It is kept, since pinning is slow, until a larger request replaces it.
  std::span<std::int64_t> staging(std::size_t local, std::size_t count);
  double measure_seconds_per_sum(std::size_t count);

  std::size_t first_global_ = 0;
  std::vector<HostBuffer> staging_;
  std::map<std::size_t, double> seconds_per_sum_;  // By the number of sums that were timed.
  double total_weight_ = 0;
};

/// Calls work(local) for each on a thread of its own, the first on this one. If any throws, waits for all and rethrows.
void run_concurrently(std::span<const std::size_t> locals,
                      const std::function<void(std::size_t local)>& work);

}  // namespace equirun::distributed
