#pragma once

#include <equirun/team.hpp>

#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

namespace equirun::test {

/// Three or more: every device in each of its shapes, and again if those are too few.
inline Team mixed_team(TeamSplit split = TeamSplit::even) {
  std::vector<Device> devices;
  while (devices.size() < 3)
    on_every_device([&](Device& device) { devices.emplace_back(device.info(), device.options()); });
  if (devices.size() == 4 && devices[0].info().id == devices[2].info().id) devices.pop_back();
  return Team(std::move(devices), {}, split);
}

inline bool all_worked(const Team& team) {
  return std::ranges::all_of(team.members(), [](const TeamMember& member) { return member.share > 0; });
}

}  // namespace equirun::test
