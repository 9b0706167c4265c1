#include "lib/workloads/topics/device/plan.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "lib/compute/limits.hpp"

namespace equirun::topics {

namespace {

// Triple buffering: one batch is computed while the next is uploaded and the previous downloaded.
constexpr std::size_t most_staging_sets = 3;

/// Without the arrays that the batches share.
std::uint64_t own_bytes(const PerArray<std::size_t>& sizes) {
  return std::accumulate(sizes.begin(), sizes.begin() + scratch, std::uint64_t{0});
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
        shares_memory_(device.info().shares_host_memory),
        in_use_(device.usage().memory_bytes) {}

  Plan plan() {
    Plan least = in_batches(1);
    const std::uint64_t needed =
        demand_.bytes + own_bytes(least.largest) + least.largest[scratch] + least.largest[slot_inverses];
    require_fit(least, needed);
    optional_bytes_ = std::min(demand_.optional_bytes, memory_left(needed, host_overhead(least, 1)) / 4);

    // Smaller batches take no less in all; they only help where one buffer would be too large.
    std::size_t size = best_batch_size();
    for (; allowed_ >= shards_ && size > 0; --size) {
      Plan plan = in_batches(size);
      if (fits(plan, total_bytes(plan), std::ranges::max(plan.largest))) return plan;
      if (!fits(least, total_bytes(plan), 0)) break;
    }
    // Transfers overlap computing only if a sweep has several batches.
    for (size = std::min({best_batch_size(), shards_ / 8, allowed_ / most_staging_sets}); size > 1; --size) {
      Plan plan = in_batches(size);
      if (plan_streaming(plan, most_staging_sets, size)) return plan;
    }
    least.optional_bytes = optional_bytes_;
    for (std::size_t sets = std::min({most_staging_sets, allowed_, shards_});
         !plan_streaming(least, sets, 1);)
      --sets;
    return least;
  }

 private:
  /// The shards in a batch, if memory allows.
  [[nodiscard]] std::size_t best_batch_size() const {
    // A batch's entries then have 32-bit offsets, even if each shard ends in a document of every word.
    constexpr std::size_t most = 16;
    if (!schedule_.in_order) return most;
    // Each batch fetches the words' rows anew, but each core has its own sums for the batch's active sets.
    if (problem_.active()) return std::clamp<std::size_t>(3 * shards_ / schedule_.copies, 1, most);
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

  /// A plan with batches of `size` shards, all resident.
  [[nodiscard]] Plan in_batches(std::size_t size) const {
    Plan plan{.resident_shards = shards_, .optional_bytes = optional_bytes_};
    std::size_t first = 0;
    for (const std::size_t end : division_.block_ends) {
      for (; first < end; first = std::min(first + size, end)) {
        const Layout layout(problem_, std::span(division_.shards).subspan(first, std::min(size, end - first)),
                            schedule_);
        plan.batches.push_back({layout, layout.sizes()});
        std::ranges::transform(plan.largest, plan.batches.back().sizes, plan.largest.begin(),
                               [](std::size_t a, std::size_t b) { return std::max(a, b); });
      }
      plan.block_ends.push_back(plan.batches.size());
    }
    return plan;
  }

  [[nodiscard]] std::uint64_t shared_bytes(const Plan& plan) const {
    return demand_.bytes + optional_bytes_ + plan.largest[scratch] + plan.largest[slot_inverses];
  }

  static std::uint64_t total_bytes(const Plan& plan) {
    std::uint64_t bytes = 0;
    for (const Plan::Batch& batch : plan.batches) bytes += own_bytes(batch.sizes);
    return bytes;
  }

  /// Host memory for the batches in transit from the disk, and for building one more.
  static std::uint64_t host_overhead(const Plan& plan, std::size_t sets) {
    return (sets + 1) * own_bytes(plan.largest);
  }

  /// What the host must hold. The memory of a CPU or an integrated GPU is the host's.
  [[nodiscard]] std::uint64_t on_host(std::uint64_t device_bytes, std::uint64_t host_bytes) const {
    return host_bytes + (shares_memory_ ? device_bytes : 0);
  }

  /// The device memory that would remain.
  [[nodiscard]] std::uint64_t memory_left(std::uint64_t device_bytes, std::uint64_t host_bytes) const {
    const std::uint64_t left = device_.memory_budget() - in_use_ - device_bytes;
    return shares_memory_ ? std::min(left, spare_ - on_host(device_bytes, host_bytes)) : left;
  }

  [[nodiscard]] bool fits(const Plan& plan, std::uint64_t batch_bytes, std::uint64_t host_bytes) const {
    const std::uint64_t device_bytes = shared_bytes(plan) + batch_bytes;
    return std::ranges::max(plan.largest) <= device_.info().max_buffer_bytes &&
           in_use_ + device_bytes <= device_.memory_budget() && on_host(device_bytes, host_bytes) <= spare_;
  }

  /// Streams the batches through `sets` staging sets, but keeps as many resident as fit. False if the sets do not fit.
  bool plan_streaming(Plan& plan, std::size_t sets, std::size_t size) const {
    const std::uint64_t set_bytes = own_bytes(plan.largest);
    const std::size_t count = plan.batches.size();
    if (!fits(plan, sets * set_bytes, host_overhead(plan, sets))) return false;
    const std::size_t resident =
        std::min({memory_left(shared_bytes(plan) + sets * set_bytes, host_overhead(plan, sets)) / set_bytes,
                  allowed_ / size - sets, count - sets});
    // Resident batches are spread evenly, so that computing them hides the others' transfers.
    for (std::size_t index = 0; index < count; ++index)
      plan.batches[index].resident = (index + 1) * resident / count > index * resident / count;
    plan.staging_sets = sets;
    plan.resident_shards = std::min((sets + resident) * size, shards_);
    // Pinned memory cannot be paged out, so some is left for the system.
    plan.on_disk = !fits(plan, (sets + resident) * set_bytes, (count - resident + 1) * set_bytes / 4 * 5);
    return true;
  }

  void require_fit(const Plan& least, std::uint64_t needed) const {
    require_buffer(device_, std::ranges::max(least.largest),
                   fmt::format("a shard with {} topics needs", problem_.topics()));
    require_memory(device_, needed, "the word tables and one shard need");
    problem_.require_memory(sharers_ * on_host(needed, host_overhead(least, 1)));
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
  bool shares_memory_;
  std::uint64_t in_use_;
  std::uint64_t optional_bytes_ = 0;
};

}  // namespace

Division::Division(const Problem& problem, std::size_t shard_count, std::size_t block_count) {
  if (block_count == 0) {
    // A block needs enough documents to fill a GPU, and enough pairs to pay for a pass over the word table.
    const std::size_t most =
        std::min(problem.documents() / 8192, problem.corpus().pairs.size() / (16 * problem.words()));
    block_count = problem.collapsed() ? std::clamp<std::size_t>(std::bit_floor(most), 1, 16) : 1;
  }
  // A team divides each block among its devices, so a block needs several shards.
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

TableSplit choose_table_split(const DeviceInfo& info, const Problem& problem) {
  const std::size_t most_rows = info.max_buffer_bytes / Geometry(problem.options()).sum_row_bytes();
  if (problem.words() <= most_rows) return {};
  const std::size_t parts = most_rows == 0 ? SIZE_MAX : divide_up(problem.words(), std::bit_floor(most_rows));
  if (parts > TableSplit::max_parts) {
    throw DeviceError(fmt::format(
        "{} words by {} topics need more than {} of the largest buffers on {} ({}), of {} bytes",
        problem.words(), problem.topics(), TableSplit::max_parts, info.id, info.name, info.max_buffer_bytes));
  }
  // A batch's rows lie in one buffer, which kernels take in up to four slices of a part's size.
  return {std::max<std::size_t>(std::bit_ceil(parts), 4),
          static_cast<unsigned>(std::bit_width(most_rows)) - 1};
}

}  // namespace equirun::topics
