#include "lib/compute/distributed/exchange.hpp"

#include <future>
#include <mutex>

#include "lib/base/parallel.hpp"

namespace equirun::team {

namespace {

using Sums = std::span<std::int64_t>;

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

void add_to(Sums total, Sums other) {
  auto* const sums = reinterpret_cast<std::uint64_t*>(total.data());  // A partial sum may wrap.
  std::transform(sums, sums + total.size(), other.begin(), sums, std::plus<>());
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

  // Threads take a chunk each, but must cross the network in order, and have the devices to themselves.
  const std::size_t chunks = divide_up(count, chunk_sums);
  std::vector<std::promise<void>> crossing(chunks);
  std::vector<std::future<void>> crossed(chunks);
  for (std::size_t chunk = 0; chunk < chunks; ++chunk) crossed[chunk] = crossing[chunk].get_future();
  std::mutex sending;
  std::vector<Event> sent(offers.size());
  const unsigned threads = std::min(thread_count(roster.devices.front().options().threads), 8U);
  parallel_for(chunks, offers.size() > 1 ? threads : 1, [&](std::size_t chunk, unsigned /*worker*/) {
    std::promise<void> turn = std::move(crossing[chunk]);  // A failure breaks it, and so frees the next.
    const std::size_t first = chunk * chunk_sums;
    const Sums total = chunk_of(offers.front(), first);
    for (std::size_t index = 0; index < offers.size(); ++index) {
      fetched[index][chunk].wait();
      if (index > 0) add_to(total, chunk_of(offers[index], first));
    }
    if (chunk > 0 && group.count() > 1) crossed[chunk - 1].get();
    group.add(total);
    turn.set_value();
    for (const Offer& offer : offers.subspan(1)) std::ranges::copy(total, chunk_of(offer, first).begin());

    const std::scoped_lock lock(sending);
    // After the last fetch, since OpenCL lets only one queue use a buffer at a time.
    for (std::size_t index = 0; index < offers.size(); ++index) {
      const Offer& offer = offers[index];
      sent[index] = for_each_view(offer, first, chunk_of(offer, first), [&](auto view, Sums host) {
        return roster.devices[offer.seat].send(view, host, fetched[index].back());
      });
    }
  });
  for (std::size_t index = 0; index < offers.size(); ++index)
    roster.devices[offers[index].seat].await(sent[index]);
}

}  // namespace equirun::team
