#include "lib/compute/distributed/device_group.hpp"

#include <bit>
#include <cmath>
#include <future>
#include <mutex>
#include <numeric>

#include "lib/base/parallel.hpp"
#include "lib/base/require.hpp"
#include "lib/base/stopwatch.hpp"
#include "lib/compute/limits.hpp"
#include "lib/compute/opening/opening.hpp"
#include "lib/compute/primitives/programs.hpp"

namespace equirun::distributed {

namespace {

/// Small enough that several devices' chunks fit in a cache, and large enough to hide a transfer's latency.
constexpr std::size_t chunk_sums = 1 << 18;

using HostSums = std::span<std::int64_t>;

/// `host` stands for the sums from `first` on. Calls copy(view, part of `host`) for each device buffer that holds some
/// of them, and returns the last event.
template <class Copy>
Event for_each_view(const DeviceSums& sums, std::size_t first, HostSums host, const Copy& copy) {
  Event last;
  for (const Out<std::int64_t>& view : sums.views) {
    const std::size_t skipped = std::min(first, view.size());
    const std::size_t count = std::min(host.size(), view.size() - skipped);
    if (count > 0) last = copy(view.slice(skipped, count), host.first(count));
    host = host.subspan(count);
    first -= skipped;
  }
  return last;
}

void add_to(HostSums total, HostSums other) {
  auto* const words = reinterpret_cast<std::uint64_t*>(total.data());  // A partial sum may wrap.
  std::transform(words, words + total.size(), other.begin(), words, std::plus<>());
}

}  // namespace

void pack(MessageBuffer& buffer, TeamMember& member) {
  DeviceInfo& device = member.device;
  buffer.serialize(member.rank, member.host, member.shape, device.id, device.name, device.backend,
                   device.platform, device.driver, device.type, device.hardware, device.compute_units,
                   device.shares_host_memory);
}

DeviceGroup::DeviceGroup(std::vector<Device> own, const Ranks& all, TeamSplit how)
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
  first_global_ = std::ranges::find(members, ranks.rank(), &TeamMember::rank) - members.begin();
  if (members.size() == 1) members.front().share = 1;

  std::vector<DeviceInfo> sharers;
  for (const TeamMember& member : members) {
    if (member.device.shares_host_memory && member.host == world().hosts[ranks.rank()])
      sharers.push_back(member.device);
  }
  for (Device& device : devices) {
    if (device.info().shares_host_memory) device.set_memory_share(opening::host_memory_share(sharers));
  }
}

std::vector<std::size_t> DeviceGroup::locals() const {
  std::vector<std::size_t> all(devices.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::span<std::int64_t> DeviceGroup::staging(std::size_t local, std::size_t count) {
  HostBuffer& buffer = staging_[local];
  if (buffer.bytes().size() < count * sizeof(std::int64_t)) {
    buffer = {};
    buffer = devices[local].pin(count * sizeof(std::int64_t));
  }
  return {reinterpret_cast<std::int64_t*>(buffer.bytes().data()), count};
}

void DeviceGroup::all_reduce(Communicator& across, std::span<const DeviceSums> all) {
  std::size_t count = 0;
  for (const Out<std::int64_t>& view : all.front().views) count += view.size();
  const auto chunk_of = [&](const DeviceSums& sums, std::size_t first) {
    return staging(sums.local, count).subspan(first, std::min(chunk_sums, count - first));
  };

  std::vector<std::vector<Event>> fetched(all.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    const DeviceSums& sums = all[index];
    for (std::size_t first = 0; first < count; first += chunk_sums) {
      fetched[index].push_back(for_each_view(
          sums, first, chunk_of(sums, first),
          [&](auto view, HostSums host) { return devices[sums.local].fetch(view, host, sums.ready); }));
    }
  }

  // Each thread takes a chunk. Chunks must cross the network in order, and one thread at a time may use the devices.
  const std::size_t chunks = divide_up(count, chunk_sums);
  std::vector<std::promise<void>> crossing(chunks);
  std::vector<std::future<void>> crossed(chunks);
  for (std::size_t chunk = 0; chunk < chunks; ++chunk) crossed[chunk] = crossing[chunk].get_future();
  std::mutex sending;
  std::vector<Event> sent(all.size());
  const unsigned threads = std::min(thread_count(devices.front().options().threads), 8U);
  parallel_for(chunks, all.size() > 1 ? threads : 1, [&](std::size_t chunk, unsigned /*worker*/) {
    // An exception breaks this promise, which wakes the thread of the next chunk.
    std::promise<void> turn = std::move(crossing[chunk]);
    const std::size_t first = chunk * chunk_sums;
    const HostSums total = chunk_of(all.front(), first);
    for (std::size_t index = 0; index < all.size(); ++index) {
      fetched[index][chunk].wait();
      if (index > 0) add_to(total, chunk_of(all[index], first));
    }
    if (chunk > 0 && across.count() > 1) crossed[chunk - 1].get();
    across.add(total);
    turn.set_value();
    for (const DeviceSums& sums : all.subspan(1)) std::ranges::copy(total, chunk_of(sums, first).begin());

    const std::scoped_lock lock(sending);
    // After the last fetch, since OpenCL lets only one queue use a buffer at a time.
    for (std::size_t index = 0; index < all.size(); ++index) {
      const DeviceSums& sums = all[index];
      sent[index] = for_each_view(sums, first, chunk_of(sums, first), [&](auto view, HostSums host) {
        return devices[sums.local].send(view, host, fetched[index].back());
      });
    }
  });
  for (std::size_t index = 0; index < all.size(); ++index) devices[all[index].local].await(sent[index]);
}

double DeviceGroup::exchange_seconds(std::uint64_t bytes) {
  const std::size_t count = std::max<std::size_t>(bytes / sizeof(std::int64_t), 1);
  const std::size_t sample = std::min(std::bit_floor(count), 4 * chunk_sums);
  if (!seconds_per_sum_.contains(sample)) seconds_per_sum_[sample] = measure_seconds_per_sum(sample);
  return seconds_per_sum_[sample] * static_cast<double>(count);
}

double DeviceGroup::measure_seconds_per_sum(std::size_t count) {
  std::vector<Buffer<std::int64_t>> buffers;
  for (Device& device : devices) {
    device.within_free_memory([&] {
      const std::uint64_t room = std::min(free_memory(device), device.info().max_buffer_bytes);
      count = std::clamp<std::size_t>(room / sizeof(std::int64_t), 1, count);
      buffers.push_back(device.allocate<std::int64_t>(count));
    });
    device.zero(buffers.back().view());
  }
  count = std::ranges::min(world().gather(count));

  double best = INFINITY;
  // The number of runs is fixed, since every rank must take part in each.
  for (int run = 0; run < 3; ++run) {
    const Stopwatch stopwatch;
    std::vector<DeviceSums> all;
    for (const std::size_t local : locals())
      all.push_back({local, {buffers[local].slice(0, count)}, devices[local].mark()});
    all_reduce(world(), all);
    for (Device& device : devices) device.finish();
    best = std::min(best, stopwatch.seconds());
  }
  return std::ranges::max(world().gather(best)) / static_cast<double>(count);
}

void DeviceGroup::record(const WorkDone& done) {
  total_weight_ += done.weight;
  const auto mix = [&](double mean, double value) {
    return mean + (value - mean) * (done.weight / total_weight_);
  };
  for (std::size_t global = 0; global < members.size(); ++global) {
    TeamMember& member = members[global];
    member.share = mix(member.share, done.shares[global]);
    if (!done.speeds.empty()) member.speed = mix(member.speed.value_or(0), done.speeds[global]);
  }
}

void run_concurrently(std::span<const std::size_t> locals, const std::function<void(std::size_t)>& work) {
  if (locals.empty()) return;
  std::vector<std::future<void>> others;  // Destroying one waits for it.
  for (const std::size_t local : locals.subspan(1))
    others.push_back(std::async(std::launch::async, work, local));
  work(locals.front());
  for (std::future<void>& other : others) other.get();
}

}  // namespace equirun::distributed
