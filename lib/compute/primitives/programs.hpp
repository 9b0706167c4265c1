// How each file of kernels_cl/primitives is built for a device.
#pragma once

#include <equirun/primitives.hpp>

#include "lib/compute/source.hpp"

namespace equirun::primitives {

/// Launch settings. None of them changes a result.
struct Tuning {
  KernelTarget target;
  std::size_t units = 1;
  std::size_t local_memory_bytes = 0;
  std::size_t group_size = 1;  ///< A power of two.
  std::size_t groups_per_unit = 1;
  std::size_t least_chunk = 1;  ///< Fewer elements are not worth a group.

  std::size_t histogram_group_size = 1;
  std::size_t histogram_groups_per_unit = 1;

  std::size_t sort_group_size = 1;
  std::size_t sort_bytes_per_item = 0;  ///< gpu: of keys, or of values if those are wider.
  std::size_t sort_bucket_bytes = 0;    ///< cpu: small enough that two buckets fit a core's cache.

  [[nodiscard]] bool cpu_shape() const { return target.shape == Shape::cpu; }
};

/// The device's description, with only the cores that its options allow.
DeviceInfo info_in_use(const Device& device);

/// Where the device's groups are too small for the gpu shape, the settings are for the cpu shape instead.
Tuning choose_tuning(KernelTarget target, const DeviceInfo& info, const TunedSettings& tuned = {});
Tuning choose_tuning(const Device& device);

struct KernelFile {
  std::string path;
  std::size_t group_size = 1;
  Defines defines;

  [[nodiscard]] Source source(const KernelTarget& target) const;
};

enum class ScanKind { plain, segmented, compact, runs };

/// The entries that a group of top_k holds in local memory. k is at most a quarter of this.
constexpr std::size_t top_capacity = 1024;

/// The sizes that a pass of the radix sort works with.
struct SortGeometry {
  SortGeometry(const Tuning& tuning, ElementType key_type, std::size_t bytes_of_value);

  ElementType key;
  std::size_t value_bytes;  ///< 0 for keys alone.
  std::size_t record_bytes;
  unsigned digit_bits;
  std::size_t keys_per_item = 1;
};

/// A file that includes element.cl.
KernelFile typed_file(std::string path, std::size_t group_size, ElementType type);
/// A file that includes group/histogram.cl.
KernelFile histogram_file(const Tuning& tuning, std::string path = "primitives/histogram.cl");

KernelFile each_file(const Tuning& tuning, ElementType type);
KernelFile scan_file(const Tuning& tuning, ElementType type, ScanKind kind,
                     Operation operation = Operation::sum);
KernelFile top_k_file(const Tuning& tuning, ElementType type);
KernelFile sort_file(const Tuning& tuning, const SortGeometry& geometry);

}  // namespace equirun::primitives
