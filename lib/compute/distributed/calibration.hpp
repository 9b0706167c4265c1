#pragma once

#include "lib/compute/distributed/partition.hpp"

namespace equirun::distributed {

/// All that a workload provides for its devices to be timed.
struct Sample {
  /// Sets up so many parts of the work on a device, untimed. Returns a function that runs them and waits, repeatably.
  std::function<std::function<void()>(std::size_t local, std::size_t parts)> prepare;
  std::size_t most_parts = 1;
  double part_size = 1;  ///< In any unit to which a part's time is proportional.
};

/// The throughputs of a group's devices at one kind of work.
class Calibration {
 public:
  explicit Calibration(DeviceGroup& group) : group_(group), throughputs_(group.members.size()) {}

  /// Every rank calls this. It times the sample at the first call, and again only for a far larger one.
  /// With TeamSplit::even it times nothing.
  Partition divide(const DivisibleWork& work, const Sample& sample);

 private:
  DeviceGroup& group_;
  std::vector<Throughput> throughputs_;  // By global device.
  std::size_t most_parts_ = 0;           // Of the sample that was timed.
  double part_size_ = 1;
};

/// Gives devices of one model the throughput of their fastest, unless they are 1.5 times slower at so many parts.
/// Noise would otherwise give one of two equal devices a part more, which the other would then wait for.
std::vector<Throughput> equalize(std::span<const Throughput> measured, std::span<const TeamMember> members,
                                 std::size_t parts);

}  // namespace equirun::distributed
