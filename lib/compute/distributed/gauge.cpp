#include "lib/compute/distributed/gauge.hpp"

#include <cmath>

#include "lib/base/stopwatch.hpp"

namespace equirun::team {

namespace {

bool alike(const TeamMember& a, const TeamMember& b) {
  return a.device.name == b.device.name && a.device.backend == b.device.backend &&
         a.device.compute_units == b.device.compute_units && a.shape == b.shape;
}

}  // namespace

double best_seconds(const std::function<void()>& run) {
  run();
  double best = INFINITY;
  const Stopwatch all;
  for (int round = 0; round < 2 || all.seconds() < 0.01; ++round) {
    const Stopwatch one;
    run();
    best = std::min(best, one.seconds());
  }
  return best;
}

Pace pace_of(const Sample& sample, std::size_t most) {
  const double first = best_seconds(sample(1));
  std::size_t parts = 1;
  double last = first;
  while (parts < most && last < 0.05 && (last < 3 * first || last < 0.002))
    last = best_seconds(sample(parts = std::min(4 * parts, most)));
  const auto count = static_cast<double>(parts);
  const double each =
      parts == 1 ? first : std::clamp((last - first) / (count - 1), 0.01 * last / count, last / count);
  return {each, last - each * count};
}

const std::vector<Pace>& Gauge::paces(std::size_t parts, const Trial& trial) {
  if (roster_.split == TeamSplit::even) paces_.resize(roster_.members.size());
  if (roster_.split == TeamSplit::even || (!paces_.empty() && parts <= 8 * measured_parts_)) return paces_;

  std::vector<Pace> own(roster_.devices.size());
  Roster::each(roster_.all_seats(), [&](std::size_t seat) { own[seat] = trial(seat); });
  paces_ = roster_.world().join(std::move(own));
  measured_parts_ = parts;
  level_alike(parts);
  return paces_;
}

/// Noise would otherwise give one of two equal devices a part more, which the other then waits for.
void Gauge::level_alike(std::size_t parts) {
  const std::vector<Pace> measured = paces_;
  std::vector<TeamMember>& members = roster_.members;
  for (std::size_t member = 0; member < members.size(); ++member) {
    for (std::size_t other = 0; other < members.size(); ++other) {
      const double theirs = measured[other].seconds(parts);
      if (alike(members[member], members[other]) && theirs < paces_[member].seconds(parts) &&
          measured[member].seconds(parts) < 1.5 * theirs)
        paces_[member] = measured[other];
    }
  }
}

}  // namespace equirun::team
