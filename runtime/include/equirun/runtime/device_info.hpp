#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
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

/// Who designed a GPU, which decides its default settings. A CPU's is `other`.
enum class GpuFamily { other, nvidia, amd, intel };

/// The instructions by which the items of a sub-group exchange values without a barrier.
enum class SubGroupForm { none, ptx, khr, intel, amd };

struct SubGroups {
  SubGroupForm form = SubGroupForm::none;
  unsigned size = 0;  ///< A power of two from 4 to 64, or 0 without them.

  bool operator==(const SubGroups&) const = default;
};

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
  GpuFamily family = GpuFamily::other;
  unsigned compute_capability = 0;  ///< Of NVIDIA's cards only: 90 for sm_90.

  unsigned compute_units = 0;
  std::size_t max_group_size = 0;
  std::uint64_t local_memory_bytes = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t max_buffer_bytes = 0;
  std::size_t view_alignment_bytes = 1;  ///< A view given to a kernel starts at a multiple of this.
  bool shares_host_memory = false;       ///< A CPU, or an integrated GPU.
  SubGroups sub_groups;                  ///< Those that kernels use.
  /// All that the driver offers, the preferred first. An open device uses the first that passes its probe.
  std::vector<SubGroups> offered_sub_groups;
  /// Kernels divide and take square roots by fma, since the driver's are inexact.
  bool software_division = false;
  bool has_double = false;
  bool has_atomic_64 = false;
  bool has_cpu_shape = false;
  /// Both are 0 until measured, which is done only to choose among devices or to size a GPU's launches.
  double flops = 0;
  double bytes_per_second = 0;
  /// The work of one launch, in multiplications of a dense product per compute unit. It is small enough to end
  /// before a display watchdog fires, and other kernels scale their launches by it. It never changes a result.
  /// If it is left as it is, opening a slow GPU lowers it.
  std::uint64_t launch_work = std::uint64_t{1} << 31;

  [[nodiscard]] Shape own_shape() const {
    return type == DeviceType::cpu && has_cpu_shape ? Shape::cpu : Shape::gpu;
  }
};

/// Group sizes, tiles and the like, by name, as `equirun tune` finds them. They never change a result.
using TunedSettings = std::map<std::string, std::uint32_t, std::less<>>;

struct DeviceOptions {
  std::optional<Shape> shape;  ///< By default the device's own.
  Math math = Math::exact;
  unsigned threads = 0;            ///< Cores for a CPU device; 0 takes all that the process may use.
  std::uint64_t memory_limit = 0;  ///< In bytes; 0 takes the device's memory.
  bool profile = false;
  /// By default $EQUIRUN_CACHE_DIR, or else the user's cache folder. Empty turns the kernel cache off.
  std::optional<std::string> cache_directory;
  /// By default those saved for the device, its driver and the shape. Empty takes the defaults.
  std::optional<TunedSettings> tuning;
  std::function<void(const std::string&)> warn;  ///< For a damaged tuning file or low memory.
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

/// Each physical device once, under the driver that "auto" would take, and the fastest first. To choose, this and
/// the next two probe and time any device whose speed is not given, or recall the answers from the cache.
/// They pass over one that fails, with a warning.
std::vector<DeviceInfo> physical_devices(const Inventory& inventory, const DeviceOptions& options = {});

/// Picks the fastest for "auto", "cpu" or "gpu", or else by an id, or part of a device's or platform's name.
/// Throws DeviceError if nothing matches, and InputError if a name matches several devices.
DeviceInfo select_device(const Inventory& inventory, std::string_view selector,
                         const DeviceOptions& options = {});

/// Like select_device, but starts only the drivers that the selector can mean.
DeviceInfo find_device(std::string_view selector, const DeviceOptions& options = {});

}  // namespace equirun
#pragma GCC visibility pop
