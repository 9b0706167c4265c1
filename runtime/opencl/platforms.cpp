// The devices of each platform, and why any cannot be used.
#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>

#include "runtime/core/discovery.hpp"
#include "runtime/opencl/api.hpp"

namespace equirun::opencl {

namespace {

struct Found {
  cl::Device device;
  DeviceInfo info;
};

std::string uuid_of(const cl::Device& device, const std::string& extensions) {
  std::array<std::uint8_t, CL_UUID_SIZE_KHR> uuid{};
  const bool known =
      extensions.find("cl_khr_device_uuid") != std::string::npos &&
      clGetDeviceInfo(device(), CL_DEVICE_UUID_KHR, uuid.size(), uuid.data(), nullptr) == CL_SUCCESS;
  return known ? fmt::format("{:02x}", fmt::join(uuid, "")) : "";
}

/// OpenCL 2.0 deprecates the question, so a driver may refuse it.
bool has_unified_memory(const cl::Device& device) {
  cl_bool unified = CL_FALSE;
  clGetDeviceInfo(device(), CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, nullptr);
  return unified != CL_FALSE;
}

DeviceInfo describe_device(const cl::Device& device, const std::string& platform) {
  const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  DeviceInfo info;
  info.name = trimmed(device.getInfo<CL_DEVICE_NAME>());
  info.platform = platform;
  info.driver = trimmed(device.getInfo<CL_DRIVER_VERSION>());
  if ((type & CL_DEVICE_TYPE_CPU) != 0) info.type = DeviceType::cpu;
  if ((type & CL_DEVICE_TYPE_GPU) != 0) info.type = DeviceType::gpu;
  info.hardware = info.type == DeviceType::cpu ? "host" : uuid_of(device, extensions);
  info.compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  info.max_group_size = std::min(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                                 device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>()[0]);
  info.local_memory_bytes = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
  info.memory_bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>();
  info.max_buffer_bytes = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
  info.view_alignment_bytes = std::max<std::size_t>(device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8, 1);
  info.shares_host_memory = info.type == DeviceType::cpu || has_unified_memory(device);
  describe_sub_groups(device, info);
  info.software_division =
      (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) == 0;
  info.has_double = extensions.find("cl_khr_fp64") != std::string::npos;
  info.has_atomic_64 = extensions.find("cl_khr_int64_base_atomics") != std::string::npos;
  // llvmpipe emulates a GPU, and in Mesa 22 it silently ends an item's loops after 65,535 iterations.
  info.has_cpu_shape = !info.name.starts_with("llvmpipe");
  return info;
}

/// Empty if `version`, such as "OpenCL 3.0 CUDA", will do.
std::string why_too_old(const std::string& version) {
  const bool old = version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1");
  return old ? fmt::format("has {:.10}, and equirun needs 1.2", version) : "";
}

std::string why_unusable(const cl::Device& device) {
  if (device.getInfo<CL_DEVICE_AVAILABLE>() == 0) return "is not available";
  if (device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == 0) return "has no compiler";
  if (device.getInfo<CL_DEVICE_ENDIAN_LITTLE>() == 0) return "is big-endian";
  if (device.getInfo<CL_DEVICE_PROFILE>().starts_with("EMBEDDED") &&
      device.getInfo<CL_DEVICE_EXTENSIONS>().find("cles_khr_int64") == std::string::npos)
    return "has no 64-bit integers";
  return why_too_old(device.getInfo<CL_DEVICE_VERSION>());
}

constexpr const char* driver_remedy = "update, check or remove its driver";

/// Through the C API, since a cl::Device calls a function that drivers before 1.2 lack.
std::vector<cl_device_id> devices_of(const cl::Platform& platform, cl_device_type type) {
  cl_uint count = 0;
  cl_int status = clGetDeviceIDs(platform(), type, 0, nullptr, &count);
  if (status == CL_DEVICE_NOT_FOUND) return {};
  std::vector<cl_device_id> devices(status == CL_SUCCESS ? count : 0);
  if (!devices.empty()) status = clGetDeviceIDs(platform(), type, count, devices.data(), nullptr);
  if (status != CL_SUCCESS) throw cl::Error(status, "clGetDeviceIDs");
  return devices;
}

Absence absence_of(const cl::Platform& platform, const std::string& platform_name, cl_device_id device,
                   const std::string& problem) {
  std::array<char, 256> name{};
  clGetDeviceInfo(device, CL_DEVICE_NAME, name.size() - 1, name.data(), nullptr);
  const bool gpu = std::ranges::count(devices_of(platform, CL_DEVICE_TYPE_GPU), device) != 0;
  return {.reason = fmt::format("{} of {}{} {}", gpu ? detail::absent_gpu : "a device", platform_name,
                                name[0] != '\0' ? ", " + trimmed(name.data()) + "," : "", problem),
          .remedy = driver_remedy};
}

/// The remedy for a platform that lists no device.
std::string how_to_fill(std::string_view platform) {
  if (platform.ends_with("(PoCL)")) return "it needs a cache: set POCL_CACHE_DIR to a writable folder";
  if (platform == "rusticl") return "name the GPU's driver, as in RUSTICL_ENABLE=radeonsi, or iris for Intel";
  return driver_remedy;
}

void add_platform(const cl::Platform& platform, std::vector<Found>& found, std::vector<Absence>& absences) {
  std::string name = "a platform";
  try {
    name = trimmed(platform.getInfo<CL_PLATFORM_NAME>());
    if (name == "Portable Computing Language") name += " (PoCL)";
    const std::string too_old = why_too_old(platform.getInfo<CL_PLATFORM_VERSION>());
    const std::vector<cl_device_id> devices = devices_of(platform, CL_DEVICE_TYPE_ALL);
    if (devices.empty()) absences.push_back({.reason = name + " has no device", .remedy = how_to_fill(name)});
    for (cl_device_id id : devices) {
      std::string problem = too_old;
      try {
        if (problem.empty()) {
          const cl::Device device(id, true);
          problem = why_unusable(device);
          if (problem.empty()) found.push_back({device, describe_device(device, name)});
        }
      } catch (const cl::Error& error) {
        problem = "failed: " + describe(error);
      }
      if (!problem.empty()) absences.push_back(absence_of(platform, name, id, problem));
    }
  } catch (const cl::Error& error) {
    absences.push_back(
        {.reason = fmt::format("{} failed: {}", name, describe(error)), .remedy = driver_remedy});
  }
}

std::vector<Found> enumerate(std::vector<Absence>& absences) {
  std::vector<Found> found;
  for (const cl::Platform& platform : find_platforms(absences)) add_platform(platform, found, absences);
  return found;
}

unsigned usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<unsigned>(CPU_COUNT(&allowed))
                                                             : ~0U;
}

// Sub-devices are made once and never released: PoCL 3.1's events do not retain their device,
// so a worker thread that releases an event late would crash.
cl::Device sub_device(const cl::Device& whole, unsigned cores) {
  static std::mutex mutex;
  static auto& made = *new std::map<std::pair<cl_device_id, unsigned>, std::vector<cl::Device>>;
  const std::scoped_lock lock(mutex);
  std::vector<cl::Device>& parts = made[{whole(), cores}];
  const cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, cores,
                                                 CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
  if (parts.empty()) cl::Device(whole).createSubDevices(counts, &parts);
  return parts.at(0);
}

// A sub-device limits one Device to some cores, where an environment variable would limit the process.
cl::Device limit_cores(const Found& whole, unsigned threads) {
  const unsigned cores = threads != 0 ? threads : usable_cores();
  if (whole.info.type != DeviceType::cpu || cores >= whole.info.compute_units) return whole.device;
  try {
    // Mesa 22's Rusticl has no sub-devices, and asking for one jumps to a null pointer.
    if (whole.device.getInfo<CL_DEVICE_PARTITION_MAX_SUB_DEVICES>() < 2)
      throw cl::Error(CL_DEVICE_PARTITION_FAILED, "clCreateSubDevices");
    return sub_device(whole.device, cores);
  } catch (const cl::Error& error) {
    if (threads == 0) return whole.device;
    throw DeviceError(fmt::format("it cannot be limited to {} threads: {}", threads, describe(error)));
  }
}

}  // namespace

void list(Inventory& inventory) {
  bool cpu_listed = false;
  bool nvidia_listed = false;
  for (const Found& found : enumerate(inventory.absences)) {
    inventory.devices.push_back(found.info);
    cpu_listed = cpu_listed || found.info.type == DeviceType::cpu;
    nvidia_listed = nvidia_listed || found.info.platform.starts_with("NVIDIA");
  }
  if (!cpu_listed)
    inventory.absences.push_back({.reason = "no driver offers the CPU", .remedy = how_to_get_a_cpu_driver()});
  std::error_code ignored;
  if (!nvidia_listed && std::filesystem::exists("/dev/nvidiactl", ignored)) {
    inventory.absences.push_back(
        {.reason = "NVIDIA's driver is loaded, but offers no OpenCL device",
         .remedy = "install its libnvidia-opencl.so.1, which Debian has in nvidia-opencl-icd"});
  }
}

std::unique_ptr<backend::Context> open(unsigned index, const DeviceOptions& options) {
  std::vector<Absence> absences;
  const std::vector<Found> found = enumerate(absences);
  if (index >= found.size()) throw DeviceError("the device is gone");
  return checked([&] { return make_context(limit_cores(found[index], options.threads), options); });
}

}  // namespace equirun::opencl
