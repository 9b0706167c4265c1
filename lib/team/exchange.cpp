#include "lib/team/exchange.hpp"

#include "lib/support/parallel.hpp"

namespace equirun::team {

namespace {

using Sums = std::span<std::int64_t>;

constexpr std::size_t chunk_sums = 1 << 19;

/// Calls copy(view, those of `host`) for each buffer that has some of the sums from `first` on. Gives the last event.
template <class Copy>
Event for_each_view(const Offer& offer, std::size_t first, Sums host, const Copy& copy) {
  Event last;
  for (const Out<std::int64_t>& view : offer.sums) {
    const std::size_t skipped = std::min(first, view.size());
    const std::size_t count = std::min(host.size(), view.size() - skipped);
    if (count > 0) last = copy(view.slice(skipped, count), host.first(count));
    host = host.subspan(count);
    first -= skipped;
  }
  return last;
}

/// Leaves the total in every one of `chunks`.
void add_chunks(Group& group, std::span<const Sums> chunks, unsigned threads) {
  // Small enough to stay in a core's cache.
  constexpr std::size_t strip = 1 << 15;
  const Sums total = chunks.front();
  const auto in_strips = [&](bool add, bool spread) {
    if (chunks.size() == 1) return;
    parallel_for(divide_up(total.size(), strip), threads, [&](std::size_t index, unsigned /*worker*/) {
      const std::size_t first = index * strip;
      const std::size_t count = std::min(strip, total.size() - first);
      auto* const sums = reinterpret_cast<std::uint64_t*>(&total[first]);  // A partial sum may wrap.
      for (const Sums other : chunks.subspan(add ? 1 : chunks.size()))
        std::transform(sums, sums + count, &other[first], sums, std::plus<std::uint64_t>());
      for (const Sums other : chunks.subspan(spread ? 1 : chunks.size()))
        std::copy_n(&total[first], count, &other[first]);
    });
  };
  if (group.count() == 1) return in_strips(true, true);
  in_strips(true, false);
  group.add(total);
  in_strips(false, true);
}

}  // namespace

void exchange(Roster& roster, Group& group, std::span<const Offer> offers) {
  std::size_t count = 0;
  for (const Out<std::int64_t>& view : offers.front().sums) count += view.size();
  const auto chunk_of = [&](const Offer& offer, std::size_t first) {
    return roster.staging(offer.seat, count).subspan(first, std::min(chunk_sums, count - first));
  };

  std::vector<std::vector<Event>> fetched(offers.size());
  for (std::size_t index = 0; index < offers.size(); ++index) {
    const Offer& offer = offers[index];
    for (std::size_t first = 0; first < count; first += chunk_sums) {
      fetched[index].push_back(for_each_view(offer, first, chunk_of(offer, first), [&](auto view, Sums host) {
        return roster.devices[offer.seat].fetch(view, host, offer.ready);
      }));
    }
  }

  const unsigned threads = std::min(thread_count(roster.devices.front().options().threads), 4U);
  std::vector<Event> sent(offers.size());
  std::vector<Sums> chunks(offers.size());
  for (std::size_t first = 0; first < count; first += chunk_sums) {
    for (std::size_t index = 0; index < offers.size(); ++index) {
      fetched[index][first / chunk_sums].wait();
      chunks[index] = chunk_of(offers[index], first);
    }
    add_chunks(group, chunks, threads);
    // After the last fetch, since OpenCL lets only one queue use a buffer at a time.
    for (std::size_t index = 0; index < offers.size(); ++index) {
      sent[index] = for_each_view(offers[index], first, chunks[index], [&](auto view, Sums host) {
        return roster.devices[offers[index].seat].send(view, host, fetched[index].back());
      });
    }
  }
  for (std::size_t index = 0; index < offers.size(); ++index)
    roster.devices[offers[index].seat].await(sent[index]);
}

}  // namespace equirun::team
