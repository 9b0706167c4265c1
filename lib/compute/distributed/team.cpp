#include <equirun/team.hpp>

#include "lib/compute/distributed/choice.hpp"
#include "lib/compute/distributed/roster.hpp"

namespace equirun {

Team::Team(std::vector<Device> devices, const Ranks& ranks, TeamSplit split)
    : roster_(std::make_unique<team::Roster>(std::move(devices), ranks, split)) {}

Team::Team(std::string_view selector, const DeviceOptions& options, const Ranks& ranks, TeamSplit split)
    : Team(team::open_chosen(find_devices(selector, ranks), selector, options, ranks), ranks, split) {}

Team::Team(Team&&) noexcept = default;
Team& Team::operator=(Team&&) noexcept = default;
Team::~Team() = default;

std::span<Device> Team::devices() {
  return roster_->devices;
}

const Ranks& Team::ranks() const {
  return roster_->ranks;
}

const std::vector<TeamMember>& Team::members() const {
  return roster_->members;
}

Device* Team::only_device() {
  return members().size() == 1 ? &roster_->devices.front() : nullptr;
}

}  // namespace equirun
