#include "lib/team/gauge.hpp"

#include <cmath>

#include "lib/support/stopwatch.hpp"
#include "lib/team/exchange.hpp"

namespace equirun::team {

namespace {

/// Times `carry` for one number and for `count`.
Link link_of(std::size_t count, const std::function<void(std::size_t)>& carry) {
  const double latency = best_seconds([&] { carry(1); });
  const double all = best_seconds([&] { carry(count); });
  return {latency, std::max(all - latency, 0.0) / static_cast<double>(count * sizeof(std::int64_t))};
}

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

  if (roster_.device_links.empty()) measure_links();
  std::vector<Pace> own(roster_.devices.size());
  Roster::each(roster_.all_seats(), [&](std::size_t seat) { own[seat] = trial(seat); });
  paces_ = roster_.world().join(std::move(own));
  measured_parts_ = parts;
  level_alike(parts);
  return paces_;
}

void Gauge::measure_links() {
  constexpr std::size_t count = 1 << 18;
  std::vector<Link> own;
  for (const std::size_t seat : roster_.all_seats()) {
    Device& device = roster_.devices[seat];
    Buffer<std::int64_t> sums =
        device.allocate<std::int64_t>(std::clamp<std::size_t>(device.memory_budget() / 64, 1, count));
    device.zero(sums.view());
    Group alone;
    own.push_back(link_of(sums.size(), [&](std::size_t some) {
      const Offer offer{seat, {sums.slice(0, some)}, device.mark()};
      exchange(roster_, alone, {&offer, 1});
      device.finish();
    }));
  }
  roster_.device_links = roster_.world().join(std::move(own));

  World& world = roster_.world();
  if (world.count() == 1) return;
  // The ranks must repeat equally often, so their clocks cannot decide.
  std::vector<std::int64_t> values(count);
  const auto seconds = [&](std::size_t some) {
    double best = INFINITY;
    for (int round = 0; round < 3; ++round) {
      const Stopwatch stopwatch;
      world.add(std::span(values).first(some));
      best = std::min(best, stopwatch.seconds());
    }
    return best;
  };
  roster_.network = {seconds(1), seconds(count) / (count * sizeof(std::int64_t))};
  world.share(0, roster_.network);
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
