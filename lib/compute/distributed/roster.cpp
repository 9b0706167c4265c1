#include "lib/compute/distributed/roster.hpp"

#include <future>
#include <numeric>

#include "lib/base/require.hpp"
#include "lib/compute/primitives/programs.hpp"

namespace equirun::team {

void pack(Parcel& parcel, TeamMember& member) {
  DeviceInfo& device = member.device;
  parcel.carry(member.rank, member.host, member.shape, device.id, device.name, device.backend,
               device.platform, device.driver, device.type, device.hardware, device.compute_units);
}

Roster::Roster(std::vector<Device> own, const Ranks& all, TeamSplit how)
    : devices(std::move(own)), ranks(all), split(how), staging_(devices.size()) {
  require(!devices.empty(), "a team needs a device in each rank");
  const Math math = devices.front().options().math;
  for (const Device& device : devices) {
    require(device.options().math == math, "the devices of a team must all have the same " OPTION("math"));
    members.push_back(
        {ranks.rank(), world().hosts[ranks.rank()], primitives::info_in_use(device), device.shape()});
  }
  ranks.require_same({{OPTION("split"), split == TeamSplit::even ? "even" : "auto"},
                      {OPTION("math"), math == Math::fast ? "fast" : "exact"}});
  members = world().join(std::move(members));
  first_member_ = std::ranges::find(members, ranks.rank(), &TeamMember::rank) - members.begin();
  if (members.size() == 1) members.front().share = 1;
}

std::size_t Roster::hardware_of(std::size_t member) const {
  const auto shares_it = [&](const TeamMember& other) {
    return other.rank == members[member].rank && same_hardware(other.device, members[member].device);
  };
  return std::ranges::find_if(members, shares_it) - members.begin();
}

void Roster::each(std::span<const std::size_t> seats, const std::function<void(std::size_t)>& work) {
  if (seats.empty()) return;
  std::vector<std::future<void>> others;  // Dropping one waits for it.
  for (const std::size_t seat : seats.subspan(1))
    others.push_back(std::async(std::launch::async, work, seat));
  work(seats.front());
  for (std::future<void>& other : others) other.get();
}

std::vector<std::size_t> Roster::all_seats() const {
  std::vector<std::size_t> seats(devices.size());
  std::iota(seats.begin(), seats.end(), 0);
  return seats;
}

std::span<std::int64_t> Roster::staging(std::size_t seat, std::size_t count) {
  HostBuffer& buffer = staging_[seat];
  if (buffer.bytes().size() < count * sizeof(std::int64_t)) {
    buffer = {};
    buffer = devices[seat].pin(count * sizeof(std::int64_t));
  }
  return {reinterpret_cast<std::int64_t*>(buffer.bytes().data()), count};
}

void Roster::record(const Effort& effort) {
  const auto& [shares, speeds, weight] = effort;
  total_weight_ += weight;
  const auto mix = [part = weight / total_weight_](double mean, double value) {
    return mean + (value - mean) * part;
  };
  for (std::size_t index = 0; index < members.size(); ++index) {
    TeamMember& member = members[index];
    member.share = mix(member.share, shares[index]);
    if (!speeds.empty()) member.speed = mix(member.speed.value_or(0), speeds[index]);
  }
}

}  // namespace equirun::team
