#include "lib/compute/distributed/links.hpp"

#include <cmath>

#include "lib/base/stopwatch.hpp"
#include "lib/compute/distributed/exchange.hpp"
#include "lib/compute/distributed/gauge.hpp"
#include "lib/compute/limits.hpp"

namespace equirun::team {

template <class Seconds>
Links::Link Links::link_of(std::size_t count, const Seconds& seconds) {
  const double latency = seconds(1);
  return {latency,
          std::max(seconds(count) - latency, 0.0) / static_cast<double>(count * sizeof(std::int64_t))};
}

Links::Link Links::within_rank(Roster& roster, std::size_t count) {
  std::vector<Buffer<std::int64_t>> sums;
  for (Device& device : roster.devices) {
    device.within_free_memory([&] {
      const std::uint64_t room = std::min(free_memory(device), device.info().max_buffer_bytes);
      count = std::clamp<std::size_t>(room / sizeof(std::int64_t), 1, count);
      sums.push_back(device.allocate<std::int64_t>(count));
    });
    device.zero(sums.back().view());
  }
  Group alone;
  return link_of(count, [&](std::size_t some) {
    return best_seconds([&] {
      std::vector<Offer> offers;
      for (const std::size_t seat : roster.all_seats())
        offers.push_back({seat, {sums[seat].slice(0, some)}, roster.devices[seat].mark()});
      exchange(roster, alone, offers);
      for (Device& device : roster.devices) device.finish();
    });
  });
}

Links::Link Links::between_ranks(Roster& roster, std::size_t count) {
  std::vector<std::int64_t> values(std::min(count, chunk_sums));
  // The ranks must repeat equally often, so their clocks cannot decide as in best_seconds.
  Link link = link_of(values.size(), [&](std::size_t some) {
    double best = INFINITY;
    for (int round = 0; round < 4; ++round) {
      const Stopwatch stopwatch;
      roster.world().add(std::span(values).first(some));
      best = std::min(best, stopwatch.seconds());
    }
    return best;
  });
  roster.world().share(0, link);
  return link;
}

void Links::measure(Roster& roster, std::uint64_t bytes) {
  const std::size_t count =
      std::clamp<std::size_t>(bytes / sizeof(std::int64_t), chunk_sums / 8, 8 * chunk_sums);
  if (count < 2 * measured_sums_) return;
  measured_sums_ = count;
  within_ = roster.world().gather(within_rank(roster, count));
  between_ = between_ranks(roster, count);
}

double Links::seconds(std::span<const unsigned> ranks, std::uint64_t bytes) const {
  double slowest = 0;
  for (const unsigned rank : ranks) slowest = std::max(slowest, within_[rank].seconds(bytes));
  if (ranks.size() == 1) return slowest;
  // In a sum over n ranks, each sends 2 (n - 1) / n of the bytes.
  const auto sent = [](std::size_t count) { return 1 - 1 / static_cast<double>(count); };
  return slowest + between_.seconds(bytes) * sent(ranks.size()) / sent(within_.size());
}

}  // namespace equirun::team
