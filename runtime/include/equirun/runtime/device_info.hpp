#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace equirun {

enum class DeviceType { cpu, gpu, other };

/// How a kernel spreads its work: long vector loops in single items, or lanes that cooperate.
enum class Shape { cpu, gpu };

/// `exact` gives the same bits on every device; `fast` trades that for native functions.
enum class Math { exact, fast };

std::string_view to_string(DeviceType type);
std::string_view to_string(Shape shape);

struct DeviceInfo {
  std::string id;  ///< Such as "opencl:0" or "cuda:1".
  std::string name;
  std::string backend;
  std::string platform;
  std::string driver;
  DeviceType type = DeviceType::other;
  /// The same under each driver of one piece of hardware: "host" for a CPU, a card's UUID, or empty if unknown.
  std::string hardware;

  unsigned compute_units = 0;
  std::size_t max_group_size = 0;
  std::uint64_t local_memory_bytes = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t max_buffer_bytes = 0;
  std::size_t view_alignment_bytes = 1;  ///< A view given to a kernel starts at a multiple of this.
  unsigned shuffle_width = 0;            ///< Items that can swap values without a barrier; 0 if none.
  bool has_warp_reduce = false;          ///< They can also add their integers in one instruction.
  bool has_double = false;
  bool has_atomic_64 = false;
  bool has_cpu_shape = false;
  /// The work of one launch, in multiplications of a dense product per compute unit. It is small enough to end
  /// before a display watchdog fires, and other kernels scale their launches by it. It never changes a result.
  std::uint64_t launch_work = std::uint64_t{1} << 31;

  [[nodiscard]] Shape own_shape() const {
    return type == DeviceType::cpu && has_cpu_shape ? Shape::cpu : Shape::gpu;
  }
};

/// Why a back end, a platform or one of its devices cannot be used.
struct Absence {
  std::string backend;
  std::string reason;
  std::string remedy;
};

struct Inventory {
  std::vector<DeviceInfo> devices;
  std::vector<Absence> absences;
};

/// Every device of every back end. A missing or broken driver is an absence, not an error.
Inventory list_devices();

/// Whether two drivers' devices are the same hardware. Without UUIDs, equal names on different platforms count.
bool same_hardware(const DeviceInfo& a, const DeviceInfo& b);

/// Each physical device once, under the driver that "auto" would take, and the best first.
std::vector<DeviceInfo> physical_devices(const Inventory& inventory);

/// Picks by "auto" (a GPU if there is one), "cpu", "gpu", an id, or part of a device's or platform's name.
/// Throws DeviceError if nothing matches, and InputError if a name matches several devices.
DeviceInfo select_device(const Inventory& inventory, std::string_view selector);

/// Like select_device, but starts only the drivers that the selector can mean.
DeviceInfo find_device(std::string_view selector);

}  // namespace equirun
#pragma GCC visibility pop
