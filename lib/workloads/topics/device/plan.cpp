#include "lib/workloads/topics/device/plan.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "lib/compute/limits.hpp"

namespace equirun::topics {

namespace {

// While one batch is worked on, the next arrives and the last leaves.
constexpr std::size_t overlapping_rooms = 3;

std::uint64_t total_of(const PerPiece<std::size_t>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0});
}

class Planner {
 public:
  Planner(const Device& device, const Problem& problem, const Portion& portion, Schedule schedule,
          Demand demand)
      : device_(device),
        problem_(problem),
        division_(portion.division),
        spare_(problem.spare_memory() / portion.host_sharers),
        sharers_(portion.host_sharers),
        schedule_(schedule),
        demand_(demand),
        shards_(division_.shards.size()),
        allowed_(problem.options().resident_shards == 0 ? shards_ : problem.options().resident_shards),
        on_cpu_(device.info().type == DeviceType::cpu),
        in_use_(device.usage().memory_bytes) {}

  Plan plan() {
    Plan least = in_batches(1);
    const std::uint64_t needed = demand_.bytes + total_of(least.room);
    require_room(least, needed);
    optional_bytes_ = std::min(demand_.optional_bytes, room_left(needed, staging(least, 1)) / 4);

    // Smaller batches take no less in all; they only help where one buffer would be too large.
    std::size_t size = best_batch_size();
    for (; allowed_ >= shards_ && size > 0; --size) {
      Plan plan = in_batches(size);
      if (fits(plan, everything(plan), std::ranges::max(plan.room))) return plan;
      if (!fits(least, everything(plan), 0)) break;
    }
    // Turns overlap only if there are several to a sweep.
    for (size = std::min({best_batch_size(), shards_ / 8, allowed_ / overlapping_rooms}); size > 1; --size) {
      Plan plan = in_batches(size);
      if (share_rooms(plan, overlapping_rooms, size)) return plan;
    }
    least.optional_bytes = optional_bytes_;
    for (std::size_t rooms = std::min({overlapping_rooms, allowed_, shards_}); !share_rooms(least, rooms, 1);)
      --rooms;
    return least;
  }

 private:
  /// The shards in a batch, if memory allows.
  [[nodiscard]] std::size_t best_batch_size() const {
    // A batch's entries then have 32-bit offsets, even if each shard ends in a document of every word.
    constexpr std::size_t most = 16;
    if (!schedule_.in_order) return most;
    // A word's whole row ranges over all the batch's documents or shares, which should therefore stay in cache.
    // But each batch also goes through all the word sums, so it needs enough pairs to pay for that.
    constexpr std::size_t cache_bytes = 10 << 20;
    std::size_t pairs = 1;
    std::size_t documents = 0;
    for (const Shard shard : division_.shards) {
      pairs += problem_.corpus().offsets[shard.end] - problem_.corpus().offsets[shard.first];
      documents += shard.end - shard.first;
    }
    const std::size_t rows = problem_.collapsed() ? pairs : documents;
    const std::size_t cached = shards_ * cache_bytes / (rows * Geometry(problem_.options()).row_bytes());
    return std::min(std::max(cached, divide_up(shards_ * 64 * problem_.words(), pairs)), most);
  }

  /// With every batch resident.
  [[nodiscard]] Plan in_batches(std::size_t size) const {
    Plan plan{.resident_shards = shards_, .optional_bytes = optional_bytes_};
    std::size_t first = 0;
    for (const std::size_t end : division_.block_ends) {
      for (; first < end; first = std::min(first + size, end)) {
        const Layout layout(problem_, std::span(division_.shards).subspan(first, std::min(size, end - first)),
                            schedule_);
        plan.batches.push_back({layout, layout.sizes()});
        std::ranges::transform(plan.room, plan.batches.back().sizes, plan.room.begin(),
                               [](std::size_t a, std::size_t b) { return std::max(a, b); });
      }
      plan.block_ends.push_back(plan.batches.size());
    }
    return plan;
  }

  static std::uint64_t everything(const Plan& plan) {
    std::uint64_t bytes = 0;
    for (const Plan::Batch& batch : plan.batches) bytes += total_of(batch.sizes);
    return bytes;
  }

  /// The host's memory for batches on their way from the disk, and for laying one out.
  static std::uint64_t staging(const Plan& plan, std::size_t rooms) {
    return (rooms + 1) * total_of(plan.room);
  }

  /// What the host must hold. A CPU's device memory is the host's.
  [[nodiscard]] std::uint64_t on_host(std::uint64_t device_bytes, std::uint64_t host_bytes) const {
    return host_bytes + (on_cpu_ ? device_bytes : 0);
  }

  /// Device memory that could still be had.
  [[nodiscard]] std::uint64_t room_left(std::uint64_t device_bytes, std::uint64_t host_bytes) const {
    const std::uint64_t left = device_.memory_budget() - in_use_ - device_bytes;
    return on_cpu_ ? std::min(left, spare_ - on_host(device_bytes, host_bytes)) : left;
  }

  [[nodiscard]] bool fits(const Plan& plan, std::uint64_t batch_bytes, std::uint64_t host_bytes) const {
    const std::uint64_t device_bytes = demand_.bytes + optional_bytes_ + batch_bytes;
    return std::ranges::max(plan.room) <= device_.info().max_buffer_bytes &&
           in_use_ + device_bytes <= device_.memory_budget() && on_host(device_bytes, host_bytes) <= spare_;
  }

  /// Has the batches of `size` shards take turns in `rooms`, but for as many as can stay. False if that does not fit.
  bool share_rooms(Plan& plan, std::size_t rooms, std::size_t size) const {
    const std::uint64_t room = total_of(plan.room);
    const std::size_t count = plan.batches.size();
    if (!fits(plan, rooms * room, staging(plan, rooms))) return false;
    const std::size_t staying =
        std::min({room_left(demand_.bytes + optional_bytes_ + rooms * room, staging(plan, rooms)) / room,
                  allowed_ / size - rooms, count - rooms});
    // Evenly spread, so that the others travel while these are worked on.
    for (std::size_t index = 0; index < count; ++index)
      plan.batches[index].resident = (index + 1) * staying / count > index * staying / count;
    plan.shared_rooms = rooms;
    plan.resident_shards = std::min((rooms + staying) * size, shards_);
    // Pinned memory cannot be paged out, so some is left for the system.
    plan.on_disk = !fits(plan, (rooms + staying) * room, (count - staying + 1) * room / 4 * 5);
    return true;
  }

  void require_room(const Plan& least, std::uint64_t needed) const {
    require_buffer(device_, std::ranges::max(least.room),
                   fmt::format("a shard with {} topics needs", problem_.topics()));
    require_memory(device_, needed, "the word tables and one shard need");
    problem_.require_memory(sharers_ * on_host(needed, staging(least, 1)));
  }

  const Device& device_;
  const Problem& problem_;
  const Division& division_;
  std::uint64_t spare_;
  std::size_t sharers_;
  Schedule schedule_;
  Demand demand_;
  std::size_t shards_;
  std::size_t allowed_;
  bool on_cpu_;
  std::uint64_t in_use_;
  std::uint64_t optional_bytes_ = 0;
};

}  // namespace

Division::Division(const Problem& problem, std::size_t shard_count, std::size_t block_count) {
  if (block_count == 0) {
    // A block needs the documents to fill a GPU, and the pairs to pay for a pass over the words.
    const std::size_t most =
        std::min(problem.documents() / 8192, problem.corpus().pairs.size() / (16 * problem.words()));
    block_count = problem.collapsed() ? std::clamp<std::size_t>(std::bit_floor(most), 1, 16) : 1;
  }
  // Devices share out each block, so it needs several shards.
  shards = cut_shards(problem, shard_count, 4 * block_count);
  block_count = std::min(block_count, shards.size());
  for (std::size_t block = 1; block <= block_count; ++block)
    block_ends.push_back(shards.size() * block / block_count);
}

std::vector<std::size_t> Division::document_ends() const {
  std::vector<std::size_t> ends = block_ends;
  for (std::size_t& end : ends) end = shards[end - 1].end;
  return ends;
}

Plan make_plan(const Device& device, const Problem& problem, const Portion& portion, Schedule schedule,
               Demand demand) {
  return Planner(device, problem, portion, schedule, demand).plan();
}

Parting choose_parting(const DeviceInfo& info, const Problem& problem) {
  const std::size_t most_rows = info.max_buffer_bytes / Geometry(problem.options()).sum_row_bytes();
  if (problem.words() <= most_rows) return {};
  const std::size_t parts = most_rows == 0 ? SIZE_MAX : divide_up(problem.words(), std::bit_floor(most_rows));
  if (parts > Parting::max_parts) {
    throw DeviceError(fmt::format(
        "{} words by {} topics need more than {} of the largest buffers on {} ({}), of {} bytes",
        problem.words(), problem.topics(), Parting::max_parts, info.id, info.name, info.max_buffer_bytes));
  }
  // A batch's rows lie in one buffer, which kernels take in up to four slices of a part's size.
  return {std::max<std::size_t>(std::bit_ceil(parts), 4),
          static_cast<unsigned>(std::bit_width(most_rows)) - 1};
}

}  // namespace equirun::topics
