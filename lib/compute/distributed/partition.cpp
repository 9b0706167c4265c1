#include "lib/compute/distributed/partition.hpp"

#include <cmath>
#include <numeric>

namespace equirun::distributed {

namespace {

/// For each device, the first of its rank on the same hardware. Ranks that share a CPU divide its cores, so each counts.
std::vector<std::size_t> hardware_of(std::span<const TeamMember> members) {
  std::vector<std::size_t> hardware;
  for (const TeamMember& member : members) {
    const auto same = [&](const TeamMember& other) {
      return other.rank == member.rank && same_hardware(other.device, member.device);
    };
    hardware.push_back(std::ranges::find_if(members, same) - members.begin());
  }
  return hardware;
}

WorkDone work_done(const DivisibleWork& work, const Assignment& assignment,
                   std::span<const Throughput> throughputs, bool measured) {
  const std::size_t parts = std::reduce(work.rounds.begin(), work.rounds.end());
  WorkDone done{std::vector<double>(throughputs.size())};
  for (const std::vector<std::size_t>& round : assignment.parts) {
    for (const std::size_t global : assignment.working)
      done.shares[global] += static_cast<double>(round[global]) / static_cast<double>(parts);
  }
  if (!measured) return done;
  done.weight = INFINITY;  // The fastest device's time.
  for (const Throughput& throughput : throughputs)
    done.weight = std::min(done.weight, throughput.seconds(parts));
  for (const Throughput& throughput : throughputs)
    done.speeds.push_back(done.weight / throughput.seconds(parts));
  return done;
}

}  // namespace

Partition::Partition(DeviceGroup& group, const DivisibleWork& work, std::span<const Throughput> throughputs)
    : group_(group) {
  const bool measured = group.split == TeamSplit::automatic;
  std::vector<std::size_t> chosen(group.members.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  if (measured)
    chosen =
        choose_devices(work, throughputs, hardware_of(group.members), group.exchange_seconds(work.bytes));
  assignment_ = assign(work, throughputs, chosen);
  for (const std::size_t global : globals()) {
    const unsigned rank = group.members[global].rank;
    if (ranks_.empty() || ranks_.back() != rank) ranks_.push_back(rank);
    if (rank == group.ranks.rank()) locals_.push_back(global - group.global_of(0));
  }
  done_ = work_done(work, assignment_, throughputs, measured);
  group.record(done_);
}

Share Partition::share_of_global(std::size_t global, std::size_t round) const {
  const std::span<const std::size_t> before = std::span(assignment_.parts[round]).first(global);
  const std::size_t first = std::reduce(before.begin(), before.end());
  return {first, first + assignment_.parts[round][global]};
}

void Partition::all_reduce(const std::function<DeviceSums(std::size_t)>& work) const {
  group_.record(done_);
  std::vector<DeviceSums> all(locals_.size());
  for_each(
      [&](std::size_t local) { all[std::ranges::find(locals_, local) - locals_.begin()] = work(local); });
  if (locals_.empty() || globals().size() == 1) return;
  Communicator alone;
  group_.all_reduce(ranks_.size() == 1 ? alone : group_.world().among(ranks_), all);
}

void Partition::broadcast_to_idle(std::span<std::byte> bytes) const {
  if (ranks_.size() < group_.ranks.count()) group_.world().broadcast(bytes, root_rank());
}

}  // namespace equirun::distributed
