#include "lib/workloads/topics/device/stints.hpp"

#include "lib/compute/limits.hpp"
#include "lib/compute/primitives/programs.hpp"

namespace equirun::topics {

StintLimits::StintLimits(const Device& device, const Variant& variant) {
  const Geometry geometry(variant.options);
  const DeviceInfo info = primitives::info_in_use(device);
  const std::uint64_t work = unit_work(info, variant.tuning.target.shape);
  // What a topic of a pair costs, in a dense product's multiplications. Most GPUs are very slow with doubles.
  std::uint64_t cost = stores_shares(variant.options.method) ? 96 : 32;
  if (geometry.doubles) cost *= info.type == DeviceType::cpu ? 2 : 8;
  tasks_per_group = Schedule(geometry, variant.tuning).tasks_per_group;
  pairs = std::max(info.compute_units, 1U) * work / (cost * geometry.columns());
  if (stores_shares(variant.options.method) && !variant.tuning.cpu_shape())
    leg = narrow<std::uint32_t>(std::clamp<std::uint64_t>(work >> 15, 16, 1 << 30));
}

std::vector<Stint> StintLimits::cut(std::span<const Task> tasks) const {
  constexpr std::size_t rows_of_a_task = 4;  // Its own, and its sums.
  std::vector<Stint> stints;
  std::size_t taken = 0;
  for (std::size_t first = 0; first < tasks.size(); first += tasks_per_group) {
    // A group's first task is its longest, and the others may have to keep in step.
    const std::uint32_t longest = tasks[first].length;
    const std::size_t own = (std::min(longest, leg) + rows_of_a_task) * tasks_per_group;
    if (stints.empty() || taken + own > pairs || (longest > leg) != (stints.back().longest > leg)) {
      stints.push_back({narrow<std::uint32_t>(first)});
      taken = 0;
    }
    taken += own;
    Stint& stint = stints.back();
    stint.longest = std::max(stint.longest, longest);
    for (const Task& task : tasks.subspan(first, std::min(tasks_per_group, tasks.size() - first))) {
      ++stint.count;
      stint.pairs += task.length;
    }
  }
  return stints;
}

std::size_t long_documents(const Problem& problem, const StintLimits& limits) {
  std::size_t count = 0;
  for (std::size_t document = 0; limits.leg < problem.words() && document < problem.documents(); ++document)
    count += problem.pairs(Part::training, document) > limits.leg ? 1 : 0;
  return count;
}

std::size_t carried_bytes(const Variant& variant) {
  const Geometry geometry(variant.options);
  return 2 * round_up(variant.long_documents, Schedule(geometry, variant.tuning).tasks_per_group) *
         geometry.row_bytes();
}

}  // namespace equirun::topics
