#include "lib/compute/primitives/programs.hpp"

#include <algorithm>
#include <bit>

#include "lib/compute/primitives/tuning.hpp"

namespace equirun::primitives {

Tuning choose_tuning(KernelTarget target, const DeviceInfo& info, const TunedSettings& tuned) {
  Tuning tuning{.target = target,
                .units = std::max(info.compute_units, 1U),
                .local_memory_bytes = std::min<std::size_t>(info.local_memory_bytes, 48 << 10)};
  if (info.max_group_size < 32) tuning.target.shape = Shape::cpu;
  if (tuning.cpu_shape()) {
    tuning.groups_per_unit = tunable::chunks_per_core.in(tuned);
    tuning.least_chunk = 1 << 15;
    // PoCL offers as much local memory as a core has second-level cache.
    tuning.sort_bucket_bytes =
        tunable::sort_bucket_kib.in(tuned, info.local_memory_bytes > 512 << 10 ? 64 : 32) << 10;
    return tuning;
  }
  if (target.sub_groups.size < tunable::least_sub_group.in(tuned, target.family))
    tuning.target.sub_groups = {};
  const auto at_most = [&](std::size_t size) { return std::min(size, std::bit_floor(info.max_group_size)); };
  tuning.group_size = at_most(tunable::group_size.in(tuned));
  tuning.groups_per_unit = tunable::groups_per_unit.in(tuned);
  tuning.least_chunk = 1024;
  tuning.histogram_group_size = at_most(tunable::histogram_group_size.in(tuned, target.family));
  tuning.histogram_groups_per_unit = tunable::histogram_groups_per_unit.in(tuned);

  // The sort's tile gets what its digits and its scan leave of local memory, after the counters of its ranking.
  constexpr std::size_t counter_bytes_per_item = 64;
  const auto room_per_item = [&] {
    return (tuning.local_memory_bytes - 1536) / tuning.sort_group_size / 8 * 8 - 8;
  };
  tuning.sort_group_size = at_most(tunable::sort_group_size.in(tuned, target.family));
  while (room_per_item() < counter_bytes_per_item)
    tuning.sort_group_size = std::bit_ceil(tuning.sort_group_size) / 2;
  tuning.sort_bytes_per_item =
      std::min(tunable::sort_bytes_per_item.in(tuned, target.family), room_per_item());
  return tuning;
}

DeviceInfo info_in_use(const Device& device) {
  DeviceInfo info = device.info();
  if (info.type == DeviceType::cpu && device.options().threads != 0)
    info.compute_units = std::min(info.compute_units, device.options().threads);
  info.compute_units = std::max(info.compute_units, 1U);
  return info;
}

Tuning choose_tuning(const Device& device) {
  return choose_tuning(kernel_target(device), info_in_use(device), device.tuning());
}

Source KernelFile::source(const KernelTarget& target) const {
  Source source = embedded_source(path, target, defines);
  source.defines["GROUP_SIZE"] = static_cast<std::int64_t>(group_size);
  return source;
}

SortGeometry::SortGeometry(const Tuning& tuning, ElementType key_type, std::size_t bytes_of_value)
    : key(key_type),
      value_bytes(bytes_of_value),
      record_bytes(std::bit_ceil(key.bytes + value_bytes)),
      digit_bits(tuning.cpu_shape() ? 11 : 8) {
  if (!tuning.cpu_shape()) keys_per_item = tuning.sort_bytes_per_item / std::max(key.bytes, value_bytes);
}

KernelFile typed_file(std::string path, std::size_t group_size, ElementType type) {
  return {std::move(path),
          group_size,
          {{"ELEMENT_BYTES", type.bytes}, {"IS_SIGNED", type.is_signed}, {"IS_FLOAT", type.is_float}}};
}

KernelFile histogram_file(const Tuning& tuning, std::string path) {
  KernelFile file = typed_file(std::move(path), tuning.histogram_group_size, {});
  // An odd number, so that bins with a common stride spread out. A little memory is left for the driver.
  if (!tuning.cpu_shape())
    file.defines["HISTOGRAM_SLOTS"] = static_cast<std::int64_t>(tuning.local_memory_bytes / 8 - 23);
  return file;
}

KernelFile each_file(const Tuning& tuning, ElementType type) {
  return typed_file("primitives/each.cl", tuning.group_size, type);
}

KernelFile scan_file(const Tuning& tuning, ElementType type, ScanKind kind, Operation operation) {
  // Only comparisons look at the sign, so the rest share one build.
  KernelFile file = typed_file("primitives/scan.cl", tuning.group_size,
                               operation == Operation::sum ? ElementType{type.bytes} : type);
  file.defines.insert({{"PLAIN", kind == ScanKind::plain},
                       {"SEGMENTED", kind == ScanKind::segmented},
                       {"COMPACT", kind == ScanKind::compact},
                       {"RUNS", kind == ScanKind::runs},
                       {"MINIMUM", operation == Operation::min},
                       {"MAXIMUM", operation == Operation::max}});
  return file;
}

KernelFile top_k_file(const Tuning& tuning, ElementType type) {
  KernelFile file = typed_file("primitives/top_k.cl", tuning.group_size, type);
  file.defines["TOP_CAPACITY"] = top_capacity;
  return file;
}

KernelFile sort_file(const Tuning& tuning, const SortGeometry& geometry) {
  KernelFile file = typed_file("primitives/sort.cl", tuning.sort_group_size, geometry.key);
  file.defines.insert({{"VALUE_BYTES", geometry.value_bytes},
                       {"RECORD_BYTES", geometry.record_bytes},
                       {"DIGIT_BITS", geometry.digit_bits},
                       {"KEYS_PER_ITEM", geometry.keys_per_item}});
  return file;
}

}  // namespace equirun::primitives
