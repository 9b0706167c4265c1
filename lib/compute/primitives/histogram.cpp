#include <algorithm>

#include "lib/compute/limits.hpp"
#include "lib/compute/primitives/launcher.hpp"

namespace equirun {

namespace primitives {

std::size_t histogram_copies(const Launcher& launcher, std::size_t values, std::size_t bins,
                             std::uint64_t spare_bytes) {
  if (!launcher.tuning.cpu_shape()) return 1;
  const std::size_t worthwhile = values / std::max(bins / 2, launcher.tuning.least_chunk);
  const std::size_t fitting =
      std::min(spare_bytes, launcher.device.info().max_buffer_bytes) / (bins * sizeof(u32));
  return std::clamp<std::size_t>(std::min(worthwhile, fitting), 1, launcher.tuning.units);
}

std::size_t histogram_groups(const Launcher& launcher, std::size_t values, std::size_t copies) {
  const Tuning& tuning = launcher.tuning;
  if (tuning.cpu_shape()) return copies;
  return std::clamp<std::size_t>(values / (4 * tuning.histogram_group_size), 1,
                                 tuning.units * tuning.histogram_groups_per_unit);
}

void histogram_merge(Launcher& launcher, In<u32> tables, Out<u32> sums) {
  launcher.launch<In<u32>, u32, Out<u32>>(histogram_file(launcher.tuning), "histogram_merge",
                                          launcher.split(sums.size()), tables,
                                          narrow<u32>(tables.size() / sums.size()), sums);
}

}  // namespace primitives

void Primitives::histogram(In<std::uint32_t> values, Out<std::uint32_t> counts) {
  using namespace primitives;
  Launcher& launcher = *launcher_;
  Device& device = launcher.device;
  const u32 bins = launcher.split(counts.size()).count;
  if (bins == 0) return;
  const std::size_t copies = histogram_copies(launcher, values.size(), bins, free_memory(device));
  const Out<u32> tables = copies == 1 ? counts : launcher.scratch.tables.get<u32>(device, copies * bins);
  device.zero(tables);
  launcher.launch<In<u32>, u32, Out<u32>>(
      histogram_file(launcher.tuning), "histogram_count",
      launcher.split(values.size(), 32, histogram_groups(launcher, values.size(), copies)), values, bins,
      tables);
  if (copies > 1) histogram_merge(launcher, tables, counts);
}

}  // namespace equirun
