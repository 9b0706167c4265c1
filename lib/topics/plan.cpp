#include "lib/topics/plan.hpp"

#include <algorithm>
#include <numeric>

#include "lib/support/arithmetic.hpp"
#include "lib/support/require.hpp"
#include "lib/topics/kernels.hpp"

namespace equirun::topics {

namespace {

/// The shards in a batch, if memory allows.
std::size_t best_batch_size(const Problem& problem, std::size_t shards, Schedule schedule,
                            std::size_t columns) {
  // A batch's entries then have 32-bit offsets, even if each shard ends in a document of every word.
  constexpr std::size_t most = 16;
  if (!schedule.whole_rows) return most;
  // A word's whole row ranges over all the batch's documents, which should therefore stay in cache.
  // But each batch also goes through all the word sums, so it needs enough pairs to pay for that.
  constexpr std::size_t cache_bytes = 10 << 20;
  const std::size_t cached = shards * cache_bytes / (problem.documents() * columns * sizeof(float));
  const std::size_t worthwhile = divide_up(shards * 64 * problem.words(), problem.corpus().pairs.size());
  return std::min(std::max(cached, worthwhile), most);
}

/// The sizes of some buffers, in bytes.
class Footprint {
 public:
  explicit Footprint(const Problem& problem, std::size_t columns) : columns_(columns) {
    add(problem.words() * columns * sizeof(float));
    add(problem.words() * columns * sizeof(std::int64_t));
    add(columns * (2 * sizeof(float) + sizeof(std::int64_t)) +
        Kernels::score_counters * sizeof(std::int64_t));
  }

  Footprint& add(const std::vector<BatchSize>& rooms) {
    for (const BatchSize& room : rooms) {
      add(room.documents * columns_ * sizeof(float));
      add(room.by_document.long_rows * columns_ * sizeof(std::int64_t));
      add(room.by_document.long_rows * sizeof(std::uint32_t));
      for (const SideSize& side : {room.by_word, room.by_document, room.held_out}) {
        add(side.entries * sizeof(Entry));
        add(side.tasks * sizeof(Task));
      }
    }
    return *this;
  }

  std::uint64_t total = 0;
  std::uint64_t largest = 0;

 private:
  void add(std::uint64_t bytes) {
    total += bytes;
    largest = std::max(largest, bytes);
  }

  std::size_t columns_;
};

SideSize larger(const SideSize& a, const SideSize& b) {
  return {std::max(a.entries, b.entries), std::max(a.tasks, b.tasks), std::max(a.long_rows, b.long_rows)};
}

BatchSize larger_batch(const BatchSize& a, const BatchSize& b) {
  return {std::max(a.documents, b.documents), larger(a.by_word, b.by_word),
          larger(a.by_document, b.by_document), larger(a.held_out, b.held_out)};
}

}  // namespace

Plan make_plan(const Device& device, const Problem& problem, std::span<const Shard> shards, Schedule schedule,
               std::size_t columns) {
  const std::uint64_t in_use = device.usage().memory_bytes;
  const auto footprint = [&](const Plan& plan) { return Footprint(problem, columns).add(plan.rooms); };
  const auto fits = [&](const Plan& plan) {
    const Footprint needed = footprint(plan);
    return in_use + needed.total <= device.memory_budget() &&
           needed.largest <= device.info().max_buffer_bytes;
  };
  const std::size_t asked = problem.options().resident_shards;
  const std::size_t allowed = asked == 0 ? shards.size() : std::min(asked, shards.size());

  Plan plan;
  for (std::size_t size = std::min(allowed, best_batch_size(problem, shards.size(), schedule, columns));
       size > 0; --size) {
    plan = {.resident_shards = shards.size()};
    for (std::size_t first = 0; first < shards.size(); first += size) {
      const Layout& batch = plan.batches.emplace_back(
          problem, shards.subspan(first, std::min(size, shards.size() - first)), schedule);
      plan.rooms.push_back({batch.documents(), batch.size_by_word(), batch.size_by_document(Part::training),
                            batch.size_by_document(Part::held_out)});
    }
    const Footprint everything = footprint(plan);
    if (allowed < shards.size() || !fits(plan)) {
      plan.rooms = {std::accumulate(plan.rooms.begin(), plan.rooms.end(), BatchSize{}, larger_batch)};
      plan.resident_shards = size;
      if (!fits(plan)) continue;
    }
    // The host stages one buffer at a time, or keeps every batch. A CPU's device memory is the host's.
    problem.require_memory((plan.resident() ? everything.largest : everything.total) +
                           (device.info().type == DeviceType::cpu ? footprint(plan).total : 0));
    return plan;
  }

  const DeviceInfo& info = device.info();
  const Footprint least = footprint(plan);
  if (least.largest > info.max_buffer_bytes) {
    throw DeviceError(fmt::format(
        "{} words by {} topics need a buffer of {} bytes, and the largest on {} ({}) is {}", problem.words(),
        problem.topics(), least.largest, info.id, info.name, info.max_buffer_bytes));
  }
  const std::string needs =
      fmt::format("the word tables and one shard need {}K", divide_up(in_use + least.total, 1024));
  require(device.options().memory_limit != device.memory_budget(), "--device-memory is {}K, but {}",
          device.memory_budget() / 1024, needs);
  throw DeviceError(
      fmt::format("{} ({}) offers {}K, but {}", info.id, info.name, device.memory_budget() / 1024, needs));
}

}  // namespace equirun::topics
